"""Which files of a folder or an archive hold posts."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from zipfile import ZipInfo

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.names import ARCHIVE_FILES
from streamer.model.limits import LARGEST_UNPACKING, MOST_MEMBERS, MOST_UNPACKED

_PACKED = r"\.(gz|bz2|xz|zst)"
_DATA = re.compile(
    rf"\.(csv|tsv|tab|json|jsonl|ndjson|parquet|avro|xlsx|xlsm|xlsb|xls|ods|zip)({_PACKED})?$|(?<!\.txt){_PACKED}$",
    re.I,
)
_MAYBE_DATA = re.compile(rf"(^[^.]*|\.(txt|log|dat))({_PACKED})?$", re.IGNORECASE)
_ASIDE = re.compile(r"(^|/)(\.|__MACOSX/|~\$|_SUCCESS$|_(common_)?metadata$|(readme|licen[cs]e)[^/]*$)", re.IGNORECASE)


def files_of_posts(paths: Iterable[str]) -> list[str]:
    """In order, with day 2 before day 10. Plain text is taken only where there is nothing else."""
    paths = sorted((path for path in paths if not _ASIDE.search(path)), key=_natural_order)
    found = (
        [path for path in paths if any(map(PurePosixPath(path).match, ARCHIVE_FILES))]
        or [path for path in paths if _DATA.search(path)]
        or [path for path in paths if _MAYBE_DATA.search(PurePosixPath(path).name)]
    )
    if len(found) > MOST_MEMBERS:
        raise MoodwatchError(f"it has over {MOST_MEMBERS:,} files")
    return found


def _natural_order(path: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)


def check_unpacked_size(members: Sequence[ZipInfo]) -> None:
    """By the sizes that the archive states, past which the library gives no more."""
    unpacked, packed = sum(member.file_size for member in members), sum(member.compress_size for member in members)
    reach = max((member.header_offset + member.compress_size for member in members), default=0)  # they may overlap
    if unpacked > max(MOST_UNPACKED, LARGEST_UNPACKING * min(packed, reach)):
        raise MoodwatchError(
            f"the archive would unpack to {unpacked / 2**30:,.1f} GiB, over {LARGEST_UNPACKING} times its size; "
            "if you trust it, unpack it first"
        )
