"""X (Twitter): API v1.1, API v2 and account archives."""

import html

from msgspec import Struct, convert

from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.fields import Record
from streamer.model.events import Deletion, Event, Post

V2_FIELDS = (
    "edit_history_tweet_ids edit_history_post_ids referenced_tweets referenced_posts note_tweet note_post".split()
)
NOTICES = frozenset(("limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "friends"))


class _User(Struct):
    id: str | int = ""
    screen_name: str = ""
    username: str = ""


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


def _post(tweet: _Tweet, dates: DateReader, names: dict[str, str], included: dict[str, _Tweet]) -> Post:
    """A retweet's own text may be cut short, so the original's is taken."""
    original = tweet.retweeted_status
    original_id = original.id_str or original.id if original else ""
    for reference in tweet.referenced_tweets or tweet.referenced_posts:
        if reference.type == "retweeted":
            original, original_id = included.get(reference.id), reference.id
    user, own_id = tweet.user or tweet.author, tweet.id_str or str(tweet.id)
    # Each edit gets a new id; the first one names the post.
    edits = tweet.edit_history.edit_tweet_ids if tweet.edit_history else ()
    history = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids or edits or (own_id,)
    version = history.index(own_id) if own_id in history else 0
    return Post(
        _whole_text(original or tweet),
        f"x:{history[0]}",
        dates.seconds(tweet.created_at),
        user.screen_name or user.username if user else names.get(tweet.author_id, tweet.author_id),
        tweet.lang or "",
        repost_of=f"x:{original_id}" if original_id else "",
        version=version,
        alias=f"x:{own_id}" if version else "",
    )


def read_tweet(record: Record, dates: DateReader) -> Post:
    return _post(convert(record, _Tweet), dates, {}, {})


def read_response(record: Record, dates: DateReader) -> list[Event]:
    response = convert(record, _Response)
    includes = response.includes or _Includes()
    names = {str(user.id): user.username for user in includes.users}
    included = {str(tweet.id): tweet for tweet in includes.tweets or includes.posts}
    return [
        _post(tweet, dates, names, included)
        for tweet in (response.data if isinstance(response.data, list) else [response.data])
    ]


def read_deletion(record: Record, _: DateReader) -> Deletion:
    """`status` in a v1.1 stream, `tweet` in a v2 compliance stream."""
    notice = convert(record["delete"], dict[str, object])
    tweet = convert(notice.get("status") or notice.get("tweet"), _Tweet)
    return Deletion(f"x:{tweet.id_str or tweet.id}")
