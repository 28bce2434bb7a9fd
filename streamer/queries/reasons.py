"""Gathers the posts behind an alert, and those before it, to say why it was raised."""

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import DAY, HOUR, MINUTE, NO_AUTHOR
from analyzers.series.shifts import REFERENCE_MINUTES
from analyzers.text.tokenizer import fold
from analyzers.vocabulary.campaigns import looks_copied, most_repeated
from analyzers.vocabulary.drivers import driving_terms, varied_examples
from streamer.queries.targets import target_shifts
from streamer.queries.themes import grown_themes, own_words
from streamer.rows import Driver
from streamer.store import posts, watches
from streamer.store.alerts import Reasons, StoredAlert
from streamer.store.database import Database
from streamer.store.time_slices import spread
from streamer.watches.series import Series
from streamer.watches.tallies import Tallier

SAMPLE, THEMED, PARSED = 3000, 1500, 400  # posts on each side
MOST_READ = 150_000  # posts on each side, or the evidence if that is more
LONGEST_REFERENCE_SECONDS = 28 * DAY


def explain(db: Database, series: Series, alert: StoredAlert, until: int) -> Reasons:
    since, last = _span(db, series, alert, until)
    with db.reading():
        (_, ratings, identities), is_voice, _ = Tallier(db, [series]).counted(since, last)
        times, counted = ratings["time"], is_voice if alert.measure == "mood" else np.ones(len(ratings), bool)
        in_evidence = (times >= alert.started_at) & (times < alert.detected_at)
        evidence = counted & in_evidence

        def sample(chosen: Array) -> list[posts.StoredPost]:
            seqs = identities["seq"][chosen]
            return posts.by_seq(db, seqs[spread(len(seqs), SAMPLE)].tolist())

        during = sample(counted & (times >= alert.started_at))
        before = sample(is_voice & (times >= since) & (times < alert.started_at))
        repeated, accounts = most_repeated(identities[times >= alert.started_at], int(in_evidence.sum()))
        campaign_posts = posts.by_seq(db, repeated)
        originals = [post.text for post in sample(~ratings["repost"] & in_evidence)]
    texts, scores = [post.text for post in during + before], np.array([post.score or 0 for post in during + before])
    pulls = alert.direction * (scores - alert.before) if alert.measure == "mood" else np.ones(len(texts))
    ignored = own_words(series.query) | {
        word.lstrip("#@$") for name in series.watch.names for word in fold(name).split()
    }
    shifts = driving_terms(texts, pulls, len(during), ignored)
    examples = varied_examples(texts[: len(during)], pulls[: len(during)], [shift.term for shift in shifts])
    new, old = ([side[number] for number in spread(len(side), PARSED)] for side in (during, before))
    new_texts, old_texts = ([side[number].text for number in spread(len(side), THEMED)] for side in (during, before))
    targets, toward = target_shifts(db, new, old, own_words(series.query), series.watch.names)
    return Reasons(
        until,
        targets=targets,
        mood_toward=toward,
        themes=grown_themes(db, new_texts, old_texts, ignored),
        posts=int(evidence.sum()),
        authors=len(np.setdiff1d(identities["author"][evidence], [NO_AUTHOR])),
        drivers=[Driver(term, round(alert.direction * shift, 4), count) for term, shift, count in shifts],
        examples=[during[number].id for number in examples],
        campaign=bool(campaign_posts) or looks_copied(originals, [post.text for post in before]),
        campaign_post=campaign_posts[0].id if campaign_posts else "",
        campaign_accounts=accounts,
    )


def _span(db: Database, series: Series, alert: StoredAlert, until: int) -> tuple[int, int]:
    """The time to read: from the start of the detector's reference, and within MOST_READ posts of the onset."""
    tally = watches.tally(db, series.watch.name, series.author, alert.started_at - LONGEST_REFERENCE_SECONDS, until)
    times, totals = tally["minute"].astype(np.int64) * MINUTE, tally["posts"].cumsum()
    if not len(tally):
        return alert.started_at - HOUR, until
    at_start = totals.take(times.searchsorted(alert.started_at), mode="clip")
    enough, too_many, far_enough = (
        times.take(totals.searchsorted(at_start + count), mode="clip") for count in (-SAMPLE, -MOST_READ, MOST_READ)
    )
    since = max(min(alert.started_at - REFERENCE_MINUTES * MINUTE, enough), too_many)
    return int(since), int(min(until, max(far_enough + MINUTE, alert.detected_at)))
