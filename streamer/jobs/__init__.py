"""Work on what is stored: the jobs that follow a run, and those that a user starts."""
