"""X (Twitter): API v1.1, API v2 and account archives."""

import html
from typing import Any

from msgspec import Struct, convert

from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.fields import typed
from streamer.ingest.formats.generic import Record
from streamer.model.events import REPOSTED_AUTHOR, Deletion, Event, Post

V2_FIELDS = (
    "edit_history_tweet_ids edit_history_post_ids referenced_tweets referenced_posts note_tweet note_post".split()
)
ID_EPOCH_MS = 1_288_834_974_657
NOTICES = frozenset(("limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "friends"))


class _User(Struct):
    id: str | int = ""
    screen_name: str = ""
    username: str = ""
    followers_count: Any = None
    public_metrics: dict[str, Any] | None = None


class _Text(Struct):
    full_text: str = ""
    text: str = ""


class _Reference(Struct):
    type: str
    id: str


class _Edits(Struct):
    edit_tweet_ids: tuple[str, ...] = ()


class _Tweet(Struct):
    """The fields of both versions, which do not clash. Some of v2's are spelled with "tweet" or with "post"."""

    id: str | int | float = ""
    id_str: str = ""
    created_at: str | None = None
    text: str = ""
    full_text: str = ""
    lang: str | None = None
    extended_tweet: _Text | None = None
    note_tweet: _Text | None = None
    note_post: _Text | None = None
    user: _User | None = None
    author: _User | None = None
    author_id: str = ""
    retweeted_status: "_Tweet | None" = None
    referenced_tweets: tuple[_Reference, ...] = ()
    referenced_posts: tuple[_Reference, ...] = ()
    edit_history_tweet_ids: tuple[str, ...] = ()
    edit_history_post_ids: tuple[str, ...] = ()
    edit_history: _Edits | None = None
    favorite_count: Any = None
    retweet_count: Any = None
    public_metrics: dict[str, Any] | None = None
    in_reply_to_status_id_str: Any = None


class _Includes(Struct):
    users: tuple[_User, ...] = ()
    tweets: tuple[_Tweet, ...] = ()
    posts: tuple[_Tweet, ...] = ()


class _Response(Struct):
    data: _Tweet | list[_Tweet]
    includes: _Includes | None = None


def _whole_text(tweet: _Tweet) -> str:
    longer = tweet.note_tweet or tweet.note_post or tweet.extended_tweet or tweet
    return html.unescape(longer.full_text or longer.text or tweet.text)


def _time_in(tweet_id: str) -> int | None:
    """An id holds its time in milliseconds, which is all that v2 gives by default."""
    return (int(tweet_id) >> 22) + ID_EPOCH_MS if tweet_id.isdecimal() and len(tweet_id) > 15 else None


def _author(tweet: _Tweet, users: dict[str, _User]) -> _User:
    return tweet.user or tweet.author or users.get(tweet.author_id) or _User(username=tweet.author_id)


def _handle(user: _User) -> str:
    return user.screen_name or user.username


def _post(tweet: _Tweet, dates: DateReader, users: dict[str, _User], included: dict[str, _Tweet]) -> Post:
    """A retweet's own text may be cut short, so the original's is taken."""
    references = {reference.type: reference.id for reference in tweet.referenced_tweets or tweet.referenced_posts}
    original = tweet.retweeted_status or included.get(references.get("retweeted", ""))
    original_id = references.get("retweeted") or (original and (original.id_str or original.id))
    parent_id = references.get("replied_to") or tweet.in_reply_to_status_id_str
    user, own_id, metrics = _author(tweet, users), tweet.id_str or str(tweet.id), tweet.public_metrics or {}
    # Each edit gets a new id; the first one names the post.
    edits = tweet.edit_history.edit_tweet_ids if tweet.edit_history else ()
    history = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids or edits or (own_id,)
    version = history.index(own_id) if own_id in history else 0
    return Post(
        *(
            _whole_text(original or tweet),
            f"x:{history[0]}",
            dates.seconds(tweet.created_at or _time_in(own_id)),
            _handle(user),
        ),
        language=tweet.lang or "",
        repost_of=f"x:{original_id}" if original_id else "",
        version=version,
        alias=f"x:{own_id}" if version else "",
        url=f"https://x.com/i/status/{own_id}",
        fields={
            "likes": typed(metrics.get("like_count", tweet.favorite_count)),
            "reposts": typed(metrics.get("retweet_count", tweet.retweet_count)),
            "followers": (user.public_metrics or {}).get("followers_count", user.followers_count),
            "reply_to": parent_id and f"x:{parent_id}",
            REPOSTED_AUTHOR: original and _handle(_author(original, users)),
        },
    )


def read_tweet(record: Record, dates: DateReader) -> Post:
    return _post(convert(record, _Tweet), dates, {}, {})


def read_response(record: Record, dates: DateReader) -> list[Event]:
    response = convert(record, _Response)
    includes = response.includes or _Includes()
    users = {str(user.id): user for user in includes.users}
    included = {str(tweet.id): tweet for tweet in includes.tweets or includes.posts}
    return [
        _post(tweet, dates, users, included)
        for tweet in (response.data if isinstance(response.data, list) else [response.data])
    ]


def read_deletion(record: Record, _: DateReader) -> Deletion:
    """`status` in a v1.1 stream, `tweet` in a v2 compliance stream."""
    notice = convert(record["delete"], dict[str, object])
    tweet = convert(notice.get("status") or notice.get("tweet"), _Tweet)
    return Deletion(f"x:{tweet.id_str or tweet.id}")
