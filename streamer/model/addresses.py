"""A source's address tells it from all others. Its name is what users see and search for."""

from pathlib import PurePath
from urllib.parse import urlsplit

STANDARD_INPUT = "standard input"


def topic_address(topic: str) -> str:
    return f"kafka:///{topic}"


def source_name(address: str) -> str:
    """A file's name, a topic, a Mastodon server, `bluesky` or `stdin`."""
    if "://" not in address:
        return "stdin" if address == STANDARD_INPUT else PurePath(address).name
    parts = urlsplit(address)
    return {"kafka": parts.path.lstrip("/"), "mastodon": parts.netloc}.get(parts.scheme, parts.scheme)
