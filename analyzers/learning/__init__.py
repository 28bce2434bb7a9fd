"""Training and judging models on labelled posts."""

# Here and not beside the learners, so that the command line can list them without loading scikit-learn.
LEARNER_NAMES = ("maxent", "nb", "bernoulli", "knn", "tree", "gzip", "adapt")
DEFAULT_FEATURES = 100_000
