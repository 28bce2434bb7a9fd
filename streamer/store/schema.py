"""The tables. Each migration is a list of statements, and a store's version is how many it has had."""

from analyzers.errors import MoodwatchError
from streamer.store.database import Database

# Never change a released migration: add another. TEXT, {key}, {blob} and {keyed} are spelled by each backend.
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
    ) {keyed};

    CREATE TABLE sources (id {key}, address TEXT NOT NULL UNIQUE, name TEXT NOT NULL);
    CREATE TABLE clusters (id TEXT PRIMARY KEY, source TEXT NOT NULL) {keyed};
    ALTER TABLE posts ADD COLUMN source INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE posts ADD COLUMN url TEXT NOT NULL DEFAULT '';
    ALTER TABLE posts ADD COLUMN fields TEXT NOT NULL DEFAULT '';
    CREATE INDEX posts_by_time ON posts (created_at);
    CREATE INDEX bluesky_reposts ON posts (repost_of) WHERE substr(repost_of, 1, 5) = 'at://';
    UPDATE cursors SET position = 0 WHERE substr(source, 1, 11) = 'mastodon://';
    ALTER TABLE models ADD COLUMN setup {blob};
    CREATE TABLE corrections (id TEXT PRIMARY KEY, checksum BIGINT NOT NULL, label TEXT NOT NULL) {keyed};
    CREATE TABLE gaps (
        source TEXT, started_at BIGINT, ended_at BIGINT NOT NULL, reason TEXT NOT NULL, PRIMARY KEY (source, started_at)
    ) {keyed};
    CREATE TABLE field_columns (
        segment BIGINT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL, place INTEGER NOT NULL, kinds INTEGER NOT NULL,
        posts {blob} NOT NULL, codes {blob} NOT NULL, keys {blob} NOT NULL, numbers {blob} NOT NULL,
        PRIMARY KEY (key, segment, name)
    );
    CREATE INDEX field_columns_by_segment ON field_columns (segment);
    CREATE TABLE changed (seq {key});
    ALTER TABLE backlog RENAME COLUMN version TO earliest_unseen;

    CREATE TABLE shared_ids (id TEXT PRIMARY KEY) {keyed};
    ALTER TABLE deleted_ids ADD COLUMN version BIGINT NOT NULL DEFAULT 9223372036854775807;
    ALTER TABLE erased_authors ADD COLUMN has_texts INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE erased_texts (
        author BIGINT, text_key BIGINT, at BIGINT NOT NULL, PRIMARY KEY (author, text_key)
    ) {keyed};

    ALTER TABLE rejects ADD COLUMN address TEXT NOT NULL DEFAULT '';
    ALTER TABLE rejects ADD COLUMN options BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE rejects ADD COLUMN timestamp BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE rejects ADD COLUMN key {blob};
    ALTER TABLE rejects ADD COLUMN raw {blob};
    ALTER TABLE rejects ADD COLUMN rejected_at BIGINT;

    CREATE TABLE minute_rollups (
        start {key}, negative BIGINT NOT NULL, neutral BIGINT NOT NULL, positive BIGINT NOT NULL,
        unrated BIGINT NOT NULL, reposts BIGINT NOT NULL, score BIGINT NOT NULL
    );
    CREATE TABLE hour_rollups (
        start {key}, negative BIGINT NOT NULL, neutral BIGINT NOT NULL, positive BIGINT NOT NULL,
        unrated BIGINT NOT NULL, reposts BIGINT NOT NULL, score BIGINT NOT NULL
    );
    INSERT INTO minute_rollups (start, negative, neutral, positive, unrated, reposts, score)
        SELECT start, negative, neutral, positive, unrated, reposts, score FROM mood WHERE span = 60;
    INSERT INTO hour_rollups (start, negative, neutral, positive, unrated, reposts, score)
        SELECT start, negative, neutral, positive, unrated, reposts, score FROM mood WHERE span = 3600;
    DROP TABLE mood;
    CREATE TABLE watch_rollups (
        watch TEXT, start BIGINT, negative BIGINT NOT NULL, neutral BIGINT NOT NULL, positive BIGINT NOT NULL,
        unrated BIGINT NOT NULL, reposts BIGINT NOT NULL, score BIGINT NOT NULL, PRIMARY KEY (watch, start)
    ) {keyed};
    CREATE TABLE pruned_days (start {key});
    INSERT INTO pruned_days (start) SELECT DISTINCT start / 86400 * 86400 FROM hour_rollups
        WHERE start < (SELECT value FROM counters WHERE name = 'pruned_before');
    DELETE FROM counters WHERE name = 'pruned_before';

    CREATE TABLE sinks (
        address TEXT PRIMARY KEY, topic_id TEXT NOT NULL, next_seq BIGINT NOT NULL, next_change BIGINT NOT NULL,
        seen_at BIGINT NOT NULL
    ) {keyed};
    CREATE TABLE sink_changes (number {key}, id TEXT NOT NULL);

    ALTER TABLE watches ADD COLUMN kinds TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE watches ADD COLUMN direction TEXT NOT NULL DEFAULT '';
    ALTER TABLE watches ADD COLUMN severity TEXT NOT NULL DEFAULT 'low';
    ALTER TABLE watches ADD COLUMN names TEXT NOT NULL DEFAULT '[]';
    CREATE TABLE sent_reports (name TEXT PRIMARY KEY, until BIGINT NOT NULL) {keyed};
    ALTER TABLE watches ADD COLUMN horizon BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE alerts ADD COLUMN peak DOUBLE PRECISION NOT NULL DEFAULT 0;
    ALTER TABLE alerts ADD COLUMN incident TEXT NOT NULL DEFAULT '';
    UPDATE alerts SET peak = after, incident = id;
    CREATE TABLE revised_alerts (id TEXT PRIMARY KEY, successor TEXT NOT NULL) {keyed};
    CREATE INDEX alerts_by_incident ON alerts (incident);
    ALTER TABLE alerts ADD COLUMN note TEXT NOT NULL DEFAULT '';
    ALTER TABLE watches ADD COLUMN from_config INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE runs (id {key}, seen_at BIGINT NOT NULL, state TEXT NOT NULL, targets TEXT NOT NULL);
    ALTER TABLE outbox ADD COLUMN size DOUBLE PRECISION;
    CREATE TABLE pauses (kind TEXT, name TEXT, ends_at DOUBLE PRECISION NOT NULL, PRIMARY KEY (kind, name)) {keyed}
    """,
]


def migrate(db: Database, version: int, **spellings: str) -> None:
    """Applies the migration that leads to this version, within the caller's transaction."""
    for statement in MIGRATIONS[version - 1].replace(" TEXT", " {text}").format(**spellings).split(";"):
        db.execute(statement)
    if version == 2 and db.value("SELECT 1 FROM counters LIMIT 1"):  # a new store has nothing to convert
        from streamer.store import format_1

        format_1.convert(db)


def check_version(name: str, version: int) -> None:
    if version > len(MIGRATIONS):
        raise MoodwatchError(
            f"{name} was written by a newer moodwatch (format {version}; "
            f"this one reads {len(MIGRATIONS)}); upgrade moodwatch"
        )
