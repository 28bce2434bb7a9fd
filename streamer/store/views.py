"""The views that users read with plain SQL. They are public, and the tables under them are not."""

from analyzers.series.columns import DAY, LABELS, MOOD_COLUMNS, SCORE_UNIT

_ROLLUP = ", ".join(("start", *MOOD_COLUMNS))
_HOURS = f"SELECT 'all' AS watch, {_ROLLUP} FROM hour_rollups UNION ALL SELECT watch, {_ROLLUP} FROM watch_rollups"
_DAYS = f"""
    SELECT watch, start / {DAY} * {DAY} AS start,
        {", ".join(f"CAST(sum({name}) AS BIGINT) AS {name}" for name in MOOD_COLUMNS)}
    FROM ({_HOURS}) AS hours GROUP BY watch, start / {DAY} * {DAY}
"""


def views(time: str, json: str) -> dict[str, str]:
    """Each view's query. `time` and `json` are the backend's templates for a readable time and a JSON value."""

    def mood(periods: str) -> str:
        return f"""
            SELECT watch, {time.format("start")} AS start, {" + ".join(LABELS)} AS posts,
                CAST(score AS DOUBLE PRECISION) / {SCORE_UNIT} / nullif(negative + neutral + positive, 0) AS mean,
                {", ".join(LABELS)}, reposts, start AS start_seconds
            FROM ({periods}) AS periods
        """

    return {
        "mood_by_hour": mood(_HOURS),
        "mood_by_day": mood(_DAYS),
        "scored_posts": f"""
            SELECT posts.id, {time.format("created_at")} AS created_at, nullif(author, '') AS author,
                text, label, score, language, nullif(repost_of, '') AS repost_of,
                sources.name AS source, nullif(url, '') AS url,
                {json.format("coalesce(nullif(fields, ''), '{}')")} AS fields, created_at AS created_seconds,
                CASE WHEN score IS NOT NULL THEN description END AS scored_by
            FROM posts LEFT JOIN sources ON sources.id = posts.source LEFT JOIN models ON models.id = model
        """,
        "alert_history": f"""
            SELECT id, incident, watch, measure, nullif(subject, '') AS subject,
                CASE WHEN direction > 0 THEN 'up' ELSE 'down' END AS direction, coalesce(outcome, 'open') AS state,
                {time.format("started_at")} AS started_at, {time.format("detected_at")} AS detected_at,
                {time.format("ended_at")} AS ended_at, {time.format("acknowledged_at")} AS acknowledged_at, note,
                before, after, peak, {json.format("reasons")} AS reasons, detected_at AS detected_seconds
            FROM alerts
        """,
    }
