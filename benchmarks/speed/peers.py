"""What people build today: JSON, VADER and SQLite, with no alerts, trends or search."""

import json
import sqlite3
from contextlib import closing
from itertools import islice

import sqlite_utils
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

# What they would ask its store, in place of our commands.
MOOD = "SELECT substr(created_at, 1, 13), count(*), avg(score) FROM posts GROUP BY 1"
TREND = "SELECT substr(created_at, 1, 10), count(*), avg(score) FROM posts WHERE text LIKE '%love%' GROUP BY 1"
SEARCH = "SELECT * FROM posts WHERE text LIKE '%ice cream%' ORDER BY created_at DESC LIMIT 20"
AUTHOR = "SELECT count(*), avg(score) FROM posts WHERE author = 'u1'"


def usual_pipeline(records, path):
    vader, records = SentimentIntensityAnalyzer(), iter(records)
    with closing(sqlite3.connect(path)) as connection:
        (db := sqlite_utils.Database(connection)).enable_wal()
        while posts := list(map(json.loads, islice(records, 5000))):
            rows = [post | {"score": vader.polarity_scores(post["text"])["compound"]} for post in posts]
            with db.atomic():
                db["posts"].insert_all(rows, pk="id", ignore=True)


def usual_file_run(source, path):
    with source.open("rb") as lines:
        usual_pipeline(lines, path)


def usual_query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()
