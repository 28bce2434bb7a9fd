"""Shows how a source would be read, and stores nothing."""

import time
from pathlib import Path
from threading import Event
from typing import Any, Unpack

import numpy as np
from msgspec import structs

from analyzers.errors import UsageError
from streamer.ingest.batches import prepared, score_posts
from streamer.ingest.framing.files import from_each
from streamer.ingest.sources import SourceSettings, open_sources
from streamer.ingest.sources.base import SavedCursors, Source
from streamer.ingest.sources.files import FolderSource
from streamer.model.addresses import source_name
from streamer.model.events import Posts, SourceBatch
from streamer.rows import ColumnChoice, Inspection, PostRow, Reject, moment
from streamer.scoring.scorer import Scorer

MOST_FILES = 10  # of a folder
WAIT_SECONDS = 10  # for the posts of a live source


def inspect(
    source: str | Path, *, limit: int = 5, scorer: Scorer | None = None, **settings: Unpack[SourceSettings]
) -> list[Inspection]:
    """The format, the columns chosen and why, and the first `limit` posts: of a source, or of a folder's first files.

    The other arguments are those of `Monitor.run`. No consumer group is joined.
    """
    if limit < 0:
        raise UsageError("the limit cannot be negative")
    settings["group"], settings["follow"] = None, False
    (opened,), scorer = open_sources([source], settings), scorer or Scorer()
    parts = opened.files()[:MOST_FILES] if isinstance(opened, FolderSource) else [opened]
    readings = (("", lambda part=part: iter([_inspect(part, limit, scorer)])) for part in parts)
    return list(from_each(readings, f"the folder {source}"))


def _inspect(source: Source, limit: int, scorer: Scorer) -> Inspection:
    found = _first_records(source, limit)
    layouts = [
        f"{member}: {layout}" if member else layout for one in source.decoders for member, layout in one.layouts.items()
    ]
    formats = [name for decoder in source.decoders for name in decoder.readers.formats]
    choices = [choice for decoder in source.decoders for choice in decoder.readers.choices]
    columns = {
        (field, *paths): ColumnChoice(field, paths, choice.reasons[field])
        for choice in choices
        for field, paths in choice.paths.items()
    }
    return Inspection(
        source.name,
        "; ".join(dict.fromkeys(filter(None, layouts[:MOST_FILES] + formats))) or "no records",
        list(columns.values()),
        list({name: None for fields in found.posts.fields for name in fields or ()}),
        [row for posts in prepared(found.posts[:limit]) for row in _rows(posts, scorer)],
        [Reject(*structs.astuple(reject)[: len(Reject.__struct_fields__)]) for reject in found.rejects[:limit]],
    )


def _first_records(source: Source, limit: int) -> SourceBatch:
    found, cursors, stop, deadline = SourceBatch(), SavedCursors(), Event(), time.monotonic() + WAIT_SECONDS
    try:
        for batch in source.batches(cursors, stop):
            if batch:
                cursors.save(cursor for _, cursor in batch.cursors)
                found.posts.extend(batch.posts)
                found.rejects += batch.rejects
            if len(found.posts) + len(found.rejects) >= max(limit, 1) or time.monotonic() > deadline:
                stop.set()
    finally:
        stop.set()
    return found


def _rows(posts: Posts, scorer: Scorer) -> list[PostRow]:
    scored = score_posts(scorer, range(len(scorer.model_names)), posts)
    ratings: list[Any] = [scored.table[name] for name in ("label", "score", "language")]
    ratings.append(np.take(scorer.model_names, np.broadcast_to(scored.table["model"], len(posts))).tolist())
    return [
        PostRow(
            *(post.id, moment(post.created_at), post.author or None, post.text, label, score, language),
            *(post.repost_of or None, source_name(post.source), post.url or None),
            *(None if score is None else model, post.fields or {}),
        )
        for post, (label, score, language, model) in zip(scored.posts, zip(*ratings, strict=True), strict=True)
    ]
