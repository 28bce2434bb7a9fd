"""The Penn Treebank tags, with the English Web Treebank's additions."""

TAGS = (
    *("NN", "NNS", "NNP", "NNPS", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD", "JJ", "JJR", "JJS"),
    *("RB", "RBR", "RBS", "RP", "PRP", "PRP$", "WP", "WP$", "WDT", "WRB", "DT", "PDT", "EX", "POS"),
    *("IN", "TO", "CC", "CD", "UH", "FW", "LS", "SYM", "ADD", "AFX", "GW", "NFP", "$"),
    *(".", ",", ":", "HYPH", "``", "''", "-LRB-", "-RRB-"),
)


def tag_bits(*prefixes: str) -> int:
    """A bit for each tag that starts with one of the prefixes, for a kernel to test with `bits >> tag & 1`."""
    return sum(1 << number for number, tag in enumerate(TAGS) if tag.startswith(prefixes))
