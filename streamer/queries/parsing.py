"""A query against a store: a field that no post has is likely misspelled, and must not match nothing in silence."""

import logging
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from analyzers.errors import UsageError
from analyzers.search.fields import field_key
from streamer.rows import Watch
from streamer.store import fields
from streamer.store.database import Database

if TYPE_CHECKING:
    from analyzers.search.query import Query

log = logging.getLogger(__name__)


def parse_query(db: Database, text: str) -> "Query | None":
    """None for every post, which the rollups can answer without loading numba."""
    if not text.strip():
        return None
    from analyzers.search.query_parser import parse

    if unknown := unknown_fields(db, query := parse(text)):
        raise UsageError(f"no post has the field {unknown[0]}; {_known(db)}. To search for words, put them in quotes")
    return query


def both(first: str, second: str) -> str:
    """The query for posts that match two others."""
    parts = [part.strip() for part in (first, second) if part.strip()]
    return " ".join(f"({part})" if len(parts) > 1 and re.search(r"\bOR\b", part) else part for part in parts)


def unknown_fields(db: Database, query: "Query") -> list[str]:
    from analyzers.search.query import fields_in

    return sorted(key for key in fields_in(query) if not fields.is_known(db, key))


def note_unknown_fields(db: Database, watches: Iterable[Watch]) -> None:
    from analyzers.search.query_parser import parse

    for watch in watches:
        for key in unknown_fields(db, parse(watch.query)) if ":" in watch.query else ():
            log.warning(
                "the watch %s asks for the field %s, which no post has had yet; %s", watch.name, key, _known(db)
            )


def own_fields(db: Database) -> list[str]:
    from analyzers.search.query_parser import BUILT_IN_FIELDS, OWN_FIELD_PREFIX

    keys = dict.fromkeys(map(field_key, fields.catalog(db)))
    return [OWN_FIELD_PREFIX * (key in BUILT_IN_FIELDS or key[0].isdigit()) + key for key in keys]


def _known(db: Database) -> str:
    from analyzers.search.query_parser import BUILT_IN_FIELDS

    own = own_fields(db)
    more = f" and {len(own) - 100:,} more" if len(own) > 100 else ""
    return f"the fields are {', '.join([*own[:100], *BUILT_IN_FIELDS])}{more}"
