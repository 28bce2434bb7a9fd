"""X (Twitter): API v1.1, API v2 and account archives."""

import html
import time
from typing import Any

from msgspec import Struct, ValidationError, convert

from analyzers.text.language import as_hint
from streamer.ingest.formats.containers import Items
from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.fields import typed
from streamer.ingest.formats.paths import Record, value_at
from streamer.model.events import AUTHOR_ID, REPOSTED_AUTHOR, Deletion, Erasure, Event, Post

V2_FIELDS = (
    "edit_history_tweet_ids edit_history_post_ids referenced_tweets referenced_posts note_tweet note_post".split()
)
ID_EPOCH_MS = 1_288_834_974_657
ACCOUNT_REMOVALS = ("user_delete", "user_suspend", "user_protect")
_OTHER_NOTICES = """limit scrub_geo status_withheld user_withheld withheld disconnect warning friends meta drop undrop
    user_undelete user_unsuspend user_unprotect user_profile_modification tweet_edit"""
NOTICES = frozenset(("delete", *ACCOUNT_REMOVALS, *_OTHER_NOTICES.split()))


class _User(Struct):
    id: str | int = ""
    id_str: str = ""
    screen_name: str = ""
    username: str = ""
    followers_count: Any = None
    public_metrics: dict[str, Any] | None = None


class _Text(Struct):
    full_text: str = ""
    text: str = ""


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
    type: str = ""  # of a reference, which twarc fills in with the whole post
    referenced_tweets: "tuple[_Tweet, ...]" = ()
    referenced_posts: "tuple[_Tweet, ...]" = ()
    edit_history_tweet_ids: tuple[str, ...] = ()
    edit_history_post_ids: tuple[str, ...] = ()
    edit_history: _Edits | None = None
    edit_info: Any = None  # an archive's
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


def _edits(tweet: _Tweet) -> tuple[str, ...]:
    """The ids of its versions. Each edit gets a new one, and the first names the post."""
    if not tweet.edit_info:
        edits = tweet.edit_history.edit_tweet_ids if tweet.edit_history else ()
        return tweet.edit_history_tweet_ids or tweet.edit_history_post_ids or edits
    listed = value_at(tweet.edit_info, "initial.editTweetIds") or value_at(
        tweet.edit_info, "edit.editControlInitial.editTweetIds"
    )
    first = value_at(tweet.edit_info, "edit.initialTweetId")
    return convert(listed or ([first, tweet.id_str] if first else []), tuple[str, ...])


def _post(tweet: _Tweet, dates: DateReader, users: dict[str, _User], included: dict[str, _Tweet]) -> Post:
    """A retweet's own text may be cut short, so the original's is taken."""
    references = {reference.type: str(reference.id) for reference in tweet.referenced_tweets or tweet.referenced_posts}
    filled_in = (one for one in tweet.referenced_tweets if one.type == "retweeted" and one.text)
    original = tweet.retweeted_status or included.get(references.get("retweeted", "")) or next(filled_in, None)
    original_id = references.get("retweeted") or (original and (original.id_str or original.id))
    parent_id = references.get("replied_to") or tweet.in_reply_to_status_id_str
    user, own_id, metrics = _author(tweet, users), tweet.id_str or str(tweet.id), tweet.public_metrics or {}
    history, user_id = _edits(tweet) or (own_id,), tweet.author_id or user.id_str or user.id
    version = history.index(own_id) if own_id in history else 0
    return Post(
        *(
            _whole_text(original or tweet),
            f"x:{history[0]}",
            dates.seconds(tweet.created_at or _time_in(own_id)),
            _handle(user),
        ),
        language=as_hint(tweet.lang or ""),
        repost_of=f"x:{original_id}" if original_id else "",
        version=version,
        alias=f"x:{own_id}" if version else "",
        url=f"https://x.com/i/status/{own_id}",
        fields={
            "likes": typed(metrics.get("like_count", tweet.favorite_count)),
            "reposts": typed(metrics.get("retweet_count", tweet.retweet_count)),
            "followers": (user.public_metrics or {}).get("followers_count", user.followers_count),
            "reply_to": parent_id and f"x:{parent_id}",
            AUTHOR_ID: f"x:{user_id}" if user_id else None,
            REPOSTED_AUTHOR: original and _handle(_author(original, users)),
        },
    )


def read_tweet(record: Record, dates: DateReader) -> Post:
    return _post(convert(record, _Tweet), dates, {}, {})


def read_response(record: Record, dates: DateReader) -> list[Event] | Items:
    try:
        response = convert(record, _Response)
    except ValidationError:
        if not isinstance(record["data"], list) or len(record["data"]) < 2:
            raise
        return Items(record | {"data": one} for one in record["data"])  # so that only the odd one is rejected
    includes = response.includes or _Includes()
    users = {str(user.id): user for user in includes.users}
    included = {str(tweet.id): tweet for tweet in includes.tweets or includes.posts}
    return [
        _post(tweet, dates, users, included)
        for tweet in (response.data if isinstance(response.data, list) else [response.data])
    ]


def read_notice(record: Record, dates: DateReader) -> Event | None:
    """A v1.1 stream nests a post's id under `status`, and gives an account's bare; v2 has `tweet` and `user`."""
    ((kind, notice),) = record.items()
    if kind == "delete":
        tweet = convert(value_at(notice, "status") or value_at(notice, "tweet"), _Tweet)
        return Deletion(f"x:{tweet.id_str or tweet.id}")
    if kind not in ACCOUNT_REMOVALS:
        return None
    user = convert(value_at(notice, "user") or notice, _User)
    at = dates.seconds(notice.get("event_at") or notice.get("timestamp_ms"))
    return Erasure(f"x:{user.id_str or user.id}", at or int(time.time()))
