"""Signs of a campaign: one text from many accounts, or many texts from one template."""

import zlib

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import NO_AUTHOR

RING_ACCOUNTS, RING_SHARE = 10, 1 / 3  # the fewest accounts, and the least share of an alert's evidence
CAMPAIGN_SIZE = 0.5  # of what ordinary posts compress to


def most_repeated(identities: Array, evidence: int) -> tuple[list[int], int]:
    """The seq of the first post of a ring's text, if there is a ring, and the number of its accounts.

    The first `evidence` posts raised the alert. A post with no author counts as an account of its own.
    """
    keys, counts = np.unique(identities["text_key"][:evidence], return_counts=True)
    if not evidence or counts.max() < RING_SHARE * evidence:
        return [], 0
    copies = identities[identities["text_key"] == keys[counts.argmax()]]
    is_named = copies["author"] != NO_AUTHOR
    accounts = len(np.unique(copies["author"][is_named])) + int((~is_named).sum())
    return ([int(copies["seq"][0])], accounts) if accounts >= RING_ACCOUNTS else ([], 0)


def looks_copied(texts: list[str], usual_texts: list[str]) -> bool:
    """Posts pasted from a template compress far better than as many ordinary ones."""

    def compressed_share(sample: list[str]) -> float:
        joined = "\n".join(sample).encode()
        return len(zlib.compress(joined)) / len(joined)

    if len(texts) < 20:
        return False
    usual = compressed_share(usual_texts[: len(texts)]) if len(usual_texts) >= 20 else 0.5
    return compressed_share(texts) < CAMPAIGN_SIZE * min(usual, 0.55)
