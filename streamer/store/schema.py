"""The tables. Each migration is a list of statements, and a store's version is how many it has had."""

import re

from analyzers.errors import MoodwatchError

# Never change a released migration: add another. {key}, {blob} and {keyed} are spelled by each backend.
MIGRATIONS = [
    """
    CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL) {keyed};

    CREATE TABLE posts (
        seq {key}, id TEXT NOT NULL UNIQUE, created_at BIGINT NOT NULL, author TEXT NOT NULL DEFAULT '',
        text TEXT NOT NULL, language TEXT NOT NULL, label TEXT NOT NULL, score DOUBLE PRECISION,
        model INTEGER NOT NULL, repost_of TEXT NOT NULL DEFAULT '', version BIGINT NOT NULL DEFAULT 0,
        alias TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX posts_by_alias ON posts (alias) WHERE alias <> '';
    CREATE TABLE models (id {key}, description TEXT NOT NULL UNIQUE);
    CREATE TABLE model_changes (at BIGINT PRIMARY KEY) {keyed};
    CREATE TABLE deleted_ids (id TEXT PRIMARY KEY) {keyed};
    CREATE TABLE erased_authors (author {key}, at BIGINT NOT NULL, pending INTEGER NOT NULL);

    CREATE TABLE cursors (
        source TEXT, part TEXT, position BIGINT NOT NULL, mark TEXT NOT NULL, latest BIGINT,
        behind INTEGER NOT NULL, event_time BIGINT NOT NULL, arrived_at DOUBLE PRECISION NOT NULL,
        seen_at DOUBLE PRECISION NOT NULL, problem TEXT NOT NULL, moved_at DOUBLE PRECISION NOT NULL,
        usual_gap DOUBLE PRECISION NOT NULL, PRIMARY KEY (source, part)
    ) {keyed};
    CREATE TABLE rejects (
        number {key}, source TEXT NOT NULL, part TEXT NOT NULL, position BIGINT NOT NULL, reason TEXT NOT NULL,
        checksum BIGINT NOT NULL, record TEXT NOT NULL, UNIQUE (source, part, position, checksum)
    );

    CREATE TABLE mood (
        span INTEGER, start BIGINT, negative BIGINT NOT NULL, neutral BIGINT NOT NULL, positive BIGINT NOT NULL,
        unrated BIGINT NOT NULL, reposts BIGINT NOT NULL, score BIGINT NOT NULL, PRIMARY KEY (span, start)
    ) {keyed};
    CREATE TABLE segments (
        id {key}, first_seq BIGINT NOT NULL, last_seq BIGINT NOT NULL, first_time BIGINT NOT NULL,
        last_time BIGINT NOT NULL, size INTEGER NOT NULL, present INTEGER NOT NULL,
        marks {blob} NOT NULL, origins {blob} NOT NULL
    );
    CREATE TABLE postings (
        segment BIGINT NOT NULL, last_key BIGINT NOT NULL, keys {blob} NOT NULL, counts {blob} NOT NULL,
        postings {blob} NOT NULL, names {blob} NOT NULL, PRIMARY KEY (segment, last_key)
    );
    CREATE TABLE gone (seq {key});

    CREATE TABLE backlog (
        job TEXT, start BIGINT, earliest BIGINT NOT NULL, version BIGINT NOT NULL, PRIMARY KEY (job, start)
    ) {keyed};
    CREATE TABLE term_days (
        start {key}, floor BIGINT NOT NULL, names {blob} NOT NULL, sums {blob} NOT NULL, hours {blob} NOT NULL
    );
    CREATE TABLE phrases (term TEXT PRIMARY KEY, count BIGINT NOT NULL, cohesion DOUBLE PRECISION NOT NULL) {keyed};

    CREATE TABLE watches (
        name TEXT PRIMARY KEY, query TEXT NOT NULL, false_alarms DOUBLE PRECISION NOT NULL, muted TEXT NOT NULL,
        targets TEXT NOT NULL, ready INTEGER NOT NULL
    ) {keyed};
    CREATE TABLE tallies (
        watch TEXT, subject TEXT, start BIGINT, minutes {blob} NOT NULL, PRIMARY KEY (watch, subject, start)
    );
    CREATE TABLE alerts (
        id TEXT PRIMARY KEY, watch TEXT NOT NULL, subject TEXT NOT NULL, measure TEXT NOT NULL,
        direction INTEGER NOT NULL, started_at BIGINT NOT NULL, detected_at BIGINT NOT NULL,
        before DOUBLE PRECISION NOT NULL, after DOUBLE PRECISION NOT NULL, ended_at BIGINT, outcome TEXT,
        acknowledged_at BIGINT, reasons TEXT NOT NULL
    );
    CREATE TABLE outbox (
        alert TEXT, target TEXT, event TEXT, queued_at DOUBLE PRECISION NOT NULL, due_at DOUBLE PRECISION NOT NULL,
        attempts INTEGER NOT NULL, state TEXT NOT NULL, problem TEXT NOT NULL, PRIMARY KEY (alert, target, event)
    ) {keyed}
    """,
    """
    ALTER TABLE segments RENAME COLUMN marks TO ratings;
    ALTER TABLE segments RENAME COLUMN origins TO identities;
    ALTER TABLE cursors RENAME COLUMN mark TO fingerprint;
    CREATE TABLE job_failures (
        job TEXT PRIMARY KEY, problem TEXT NOT NULL, since BIGINT NOT NULL, tried_at BIGINT NOT NULL
    ) {keyed}
    """,
]


def statements(migration: str, **spellings: str) -> list[str]:
    return migration.format(**spellings).split(";")


def check_version(name: str, version: int) -> None:
    if version > len(MIGRATIONS):
        raise MoodwatchError(
            f"{name} was written by a newer moodwatch (format {version}; "
            f"this one reads {len(MIGRATIONS)}); upgrade moodwatch"
        )


def tables() -> list[str]:
    return re.findall(r"CREATE TABLE (\w+)", "".join(MIGRATIONS))
