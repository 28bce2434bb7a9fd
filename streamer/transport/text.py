"""A file's or pipe's bytes as text, whether compressed or not, in flat memory."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

import zstandard

from analyzers.errors import MoodwatchError
from streamer.model.limits import LARGEST_RECORD

READ_BYTES = 1 << 18  # small enough to be decoded within the processor's cache
ZSTD_PIECE_BYTES = 512  # unpacks to 16 MiB at the most
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251", "cp932", "gb18030")
_INVALID_WORD = re.compile("(?:[\udc80-\udcff].?){4}|^\udcff\udcfe|^\udcfe\udcff")  # or UTF-16's byte-order mark
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive (unpack it) or an Excel workbook (save it as CSV)",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"%PDF-": "a PDF document; export the posts as CSV or JSON Lines",
    b"PAR1\x15": "a Parquet file; export it as CSV",
    b"SQLite format": "a SQLite database; a store goes after --db",
    b"7z\xbc\xaf": "a 7z archive; unpack it",
    b"Rar!\x1a": "a RAR archive; unpack it",
}
_UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh[1-9]1AY": bz2.open,
}
_TAR_MARK = slice(257, 262)


def byte_blocks(file: BinaryIO) -> Iterator[bytes]:
    """Takes what a pipe has, without waiting for a whole block."""
    stream = cast("io.BufferedReader", file)
    magic = stream.peek(16)
    for start, kind in _OTHER_FORMATS.items():
        if magic.startswith(start):
            raise MoodwatchError(f"this is {kind}")
    source = next((unpack(stream) for start, unpack in _UNPACKERS.items() if re.match(start, magic)), stream)
    blocks = iter(partial(source.read1, READ_BYTES), b"")
    first = b""
    try:
        blocks = _unpacked_zstd(blocks) if magic.startswith(b"\x28\xb5\x2f\xfd") else blocks
        # An unpacker gives a few kilobytes at a time, which is too little to choose a file's columns by.
        for block in blocks:
            first += block
            if len(first) >= READ_BYTES // 2 or not stream.seekable():
                break
        if first[_TAR_MARK] == b"ustar" and b"\0" in first[: _TAR_MARK.start]:
            raise MoodwatchError("this is a tar archive; unpack it, and name the folder")
        block, first = first, b""
        yield block
        yield from blocks
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, and not the data's
            raise
        yield first
        raise MoodwatchError(f"the compressed data is damaged or cut short ({error})") from None


def _unpacked_zstd(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Not the library's own stream reader, which takes a file that was cut short for a whole one."""
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)  # that of Reddit's dumps
    frame, unpacked = decompressor.decompressobj(), bytearray()
    for block in blocks:
        for start in range(0, len(block), ZSTD_PIECE_BYTES):
            piece = block[start : start + ZSTD_PIECE_BYTES]
            while piece:
                frame = decompressor.decompressobj() if frame.eof else frame
                unpacked += frame.decompress(piece)
                piece = frame.unused_data
            while len(unpacked) >= READ_BYTES:
                yield bytes(unpacked[:READ_BYTES])
                del unpacked[:READ_BYTES]
        yield bytes(unpacked)
        unpacked.clear()
    if not frame.eof:
        raise EOFError("it ends inside a frame")


def _read_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("windows-1252", _read_as_windows_1252)


def _encoding_of(block: bytes) -> str:
    """UTF-8, unless the block is mostly bytes that cannot be, in whole words. A few stray ones say nothing."""
    text = block.decode("utf-8", "surrogateescape")
    invalid, beyond_ascii = (
        len(text) - len(block.decode("utf-8", "ignore")),
        len(text) - len(text.encode("ascii", "ignore")),
    )
    if b"\0" not in block and not (invalid > beyond_ascii / 2 and _INVALID_WORD.search(text)):
        return "utf-8"
    import chardet

    start = 0 if b"\0" in block else max(len(block) - len(block.lstrip(bytes(range(128)))) - 200, 0)
    found = chardet.detect(block[start:], include_encodings=ENCODINGS, no_match_encoding="utf-8")["encoding"]
    return found if found and codecs.lookup(found).name not in ("cp1252", "utf-8-sig") else "utf-8"


def text_blocks(blocks: Iterable[bytes], encoding: str | None) -> Iterator[str]:
    """With every kind of line break made `\\n`. The first block that is not plain ASCII settles the encoding.

    Bytes that are not valid UTF-8 are read as Windows-1252, so a file may be in either, or in a mix of the two.
    """
    newlines, decoder = io.IncrementalNewlineDecoder(None, translate=True), None
    for block in blocks:
        if not decoder and (encoding or not block.isascii() or b"\0" in block):
            name = encoding or _encoding_of(block)
            decoder = codecs.getincrementaldecoder(name)("windows-1252" if name == "utf-8" else "replace")
            yield newlines.decode(decoder.decode(block).removeprefix("\ufeff"))
        else:
            yield newlines.decode(decoder.decode(block) if decoder else block.decode())
    yield newlines.decode(decoder.decode(b"", final=True) if decoder else "", final=True)


def line_blocks(blocks: Iterable[str]) -> Iterator[list[str]]:
    """A line over the limit is cut just past it, so that it is refused without being held whole."""
    unfinished = ""
    for block in blocks:
        lines = block.split("\n")
        lines[0] = unfinished if len(unfinished) > LARGEST_RECORD else unfinished + lines[0]
        unfinished = lines.pop()
        yield lines
    yield [unfinished]


def read_lines(path: Path) -> Iterator[str]:
    with path.open("rb") as stream:
        for lines in line_blocks(text_blocks(byte_blocks(stream), None)):
            yield from lines
