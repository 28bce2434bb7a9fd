"""Tells a file's kind from its first bytes, and gives its records: text, an archive, a workbook, Parquet or Avro."""

import io
import logging
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, TypeVar, cast
from zipfile import BadZipFile, ZipFile

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.ingest.framing import typed_tables
from streamer.ingest.framing.members import check_unpacked_size, files_of_posts
from streamer.ingest.framing.splitting import NoPostsError, text_records
from streamer.model.limits import LARGEST_WORKBOOK
from streamer.transport.text import READ_BYTES, byte_blocks, text_blocks

ZIP, OLD_EXCEL, PARQUET, AVRO = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15", b"Obj\x01"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
Item = TypeVar("Item")

log = logging.getLogger(__name__)


def read_records(
    stream: BinaryIO, name: str, options: ReadOptions, path: Path | None = None, *, is_member: bool = False
) -> Iterator[Records]:
    """Batches of raw records. With the stream's `path`, a format that must be read out of order needs no copy."""
    magic = cast("io.BufferedReader", stream).peek(16)
    if magic.startswith(AVRO):
        yield from typed_tables.avro_records(stream)
    elif not magic.startswith((ZIP, OLD_EXCEL, PARQUET)):
        yield from text_records(text_blocks(byte_blocks(stream), options.encoding), name, options)
    else:
        with _seekable(stream, path) as file:
            if magic.startswith(PARQUET):
                yield from typed_tables.parquet_records(file)
            elif magic.startswith(OLD_EXCEL):
                yield from _workbook_records(file, options)
            else:
                yield from _zip_records(file, options, is_member=is_member)


def from_each(parts: Iterable[tuple[str, Callable[[], Iterator[Item]]]], whole: str) -> Iterator[Item]:
    """Reads the named parts of a whole. Those that hold no posts are passed over, unless all are."""
    passed_over, has_read = list[tuple[str, NoPostsError]](), False
    for name, read in parts:
        try:
            yield from read()
            has_read = True
        except NoPostsError as error:
            passed_over.append((name, error))
        except MoodwatchError as error:
            raise MoodwatchError(f"{name}: {error}" if name else error) from None
    if not has_read:
        name, cause = passed_over[0] if passed_over else ("", f"{whole} has no file of posts, such as CSV or JSON")
        raise NoPostsError(f"{name}: {cause}" if name else cause)
    for name, reason in passed_over:
        _warn_once(f"passing over {name}: {reason}" if name else f"passing over {reason}")


@lru_cache(maxsize=1000)
def _warn_once(message: str) -> None:
    """A file may be read several times over."""
    log.warning("%s", message)


@contextmanager
def _seekable(stream: BinaryIO, path: Path | None) -> Iterator[BinaryIO]:
    """Either way the stream is read to its end, since its reader may be keeping a checksum."""
    with path.open("rb") if path else TemporaryFile() as file:
        while block := stream.read(READ_BYTES):
            if not path:
                file.write(block)
        file.seek(0)
        yield cast("BinaryIO", file)


def _zip_records(file: BinaryIO, options: ReadOptions, *, is_member: bool) -> Iterator[Records]:
    def member_records(name: str) -> Iterator[Records]:
        if archive.getinfo(name).flag_bits & 1:
            raise MoodwatchError("it needs a password; unpack it first")
        with io.BufferedReader(archive.open(name), READ_BYTES) as stream:  # type: ignore[type-var]
            yield from _of_member(read_records(stream, name, options, is_member=True), name)

    try:
        with ZipFile(file) as archive:
            if not _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
                    raise MoodwatchError(f"the workbook unpacks to over {LARGEST_WORKBOOK >> 30} GiB; save it as CSV")
                yield from _workbook_records(file, options, archive)
                return
            if is_member:
                raise NoPostsError("this is an archive within an archive; unpack the outer one")
            names = files_of_posts(member.filename for member in archive.infolist() if not member.is_dir())
            check_unpacked_size(list(map(archive.getinfo, names)))
            yield from from_each(((name, partial(member_records, name)) for name in names), "this zip archive")
    except (BadZipFile, EOFError, zlib.error, lzma.LZMAError, NotImplementedError) as error:
        raise MoodwatchError(f"the zip archive or Excel workbook is damaged or cut short ({error})") from None


def _workbook_records(file: BinaryIO, options: ReadOptions, archive: ZipFile | None = None) -> Iterator[Records]:
    """A sheet is read as the CSV file that it would be saved as, since it can have the same titles and gaps."""

    def sheet_records(name: str, blocks: Iterator[str]) -> Iterator[Records]:
        for records in _of_member(text_records(blocks, "sheet.csv", options), name):
            records.layout = "a workbook"
            yield records

    if archive:
        typed_tables.check_extents(archive)
    sheets = ((f"sheet {name}", blocks) for name, blocks in typed_tables.sheets(file))
    return from_each(((name, partial(sheet_records, name, blocks)) for name, blocks in sheets), "this workbook")


def _of_member(found: Iterator[Records], name: str) -> Iterator[Records]:
    for records in found:
        records.member = f"{name}, {records.member}" if records.member else name
        yield records
