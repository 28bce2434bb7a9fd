"""A record's bytes as JSON or Avro."""

import json as lenient_json
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from msgspec import DecodeError, json

from streamer.ingest.formats.errors import BadRecordError, NotTextError
from streamer.model.limits import LARGEST_RECORD

if TYPE_CHECKING:
    from streamer.ingest.formats.avro import Registry

_SCHEMA_ID_LENGTHS = {0: 5, 1: 17}  # a schema registry's prefix, by its first byte
_decode = json.Decoder().decode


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


class Payloads:
    """Parses records, with the schemas of a registry if there is one."""

    def __init__(self, registry_url: str | None) -> None:
        self._registry: Registry | None = None
        if registry_url:
            from streamer.ingest.formats import avro

            self._registry = avro.Registry(registry_url)

    def fetch_schemas(self, raws: Iterable[bytes | None]) -> None:
        """Ahead of parsing, so that an outage of the registry comes between batches."""
        for schema_id in set(map(_schema_id, raws)) - {b""} if self._registry else ():
            with suppress(BadRecordError):
                self._registry.schema(schema_id)  # type: ignore[union-attr]

    def parse(self, raw: str | bytes | None) -> Any:
        if not (self._registry and isinstance(raw, bytes) and len(raw) <= LARGEST_RECORD):
            return parse(raw)
        if (schema_id := _schema_id(raw)) and (schema := self._registry.schema(schema_id)):
            return self._registry.read(raw[len(schema_id) :], schema)
        return parse(raw)


def _schema_id(raw: bytes | None) -> bytes:
    length = _SCHEMA_ID_LENGTHS.get(raw[0], 0) if raw else 0
    return raw[:length] if raw and len(raw) >= length else b""


def _parse_leniently(raw: str | bytes, problem: str) -> Any:
    if isinstance(raw, bytes):
        body = raw[len(_schema_id(raw)) :]
        if body != raw and not body.lstrip().startswith(b"{"):
            raise NotTextError(
                "the record is Avro or Protobuf behind a schema id; for Avro, give --schema-registry URL"
            )
        if raw.startswith(b"Obj\x01"):
            raise NotTextError("the record is a whole Avro file; produce its records one by one")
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
