"""A record's bytes as JSON."""

import json as lenient_json
from typing import Any

from msgspec import DecodeError, json

from streamer.ingest.formats.errors import BadRecordError
from streamer.model.limits import LARGEST_RECORD

_SCHEMA_ID_LENGTHS = {0: 5, 1: 17}  # a schema registry's prefix, by its first byte
_decode = json.Decoder().decode


class NotTextError(BadRecordError):
    """The record is neither JSON nor plain text."""


def storable(text: str) -> str:
    """Replaces NUL, and the half of an emoji that is left where a program cut a text short."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace").replace("\0", "\ufffd")


def parse(raw: str | bytes | None) -> Any:
    if raw is None:
        raise NotTextError("the record has no value")
    if len(raw) > LARGEST_RECORD:
        raise NotTextError(f"the record is larger than {LARGEST_RECORD >> 20} MiB")
    try:
        return _decode(raw)
    except (DecodeError, UnicodeError) as error:
        return _parse_leniently(raw, str(error))


def _parse_leniently(raw: str | bytes, problem: str) -> Any:
    if isinstance(raw, bytes):
        body = raw[_SCHEMA_ID_LENGTHS.get(raw[0], 0) :] if raw else raw
        if body != raw and not body.lstrip().startswith(b"{"):
            raise NotTextError("the record is Avro or Protobuf behind a schema id; produce it as JSON")
        if raw.startswith(b"Obj\x01"):
            raise NotTextError("the record is an Avro container; produce it as JSON")
        raw = body.decode("utf-8-sig", "replace")
    text = raw.strip().removeprefix("\ufeff").removesuffix(",")
    if not text.startswith(("{", "[{", "[[")):
        if any(char < "\t" or "\r" < char < " " for char in text[:100]):
            raise NotTextError("the record is binary, perhaps Avro or Protobuf; produce it as JSON")
        raise BadRecordError("not JSON")
    try:  # the standard parser lets through NaN, raw tabs and cut emoji, all of which real exports have
        return lenient_json.loads(text, strict=False)
    except ValueError:
        raise BadRecordError(problem) from None
