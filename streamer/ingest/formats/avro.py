"""Avro records, with their schemas from a registry that has Confluent's API."""

import io
import os
from typing import Any
from urllib.parse import quote
from uuid import UUID

import httpx
from msgspec import json, to_builtins

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.errors import NotTextError, RegistryUnavailableError
from streamer.ingest.formats.records import REGISTRY_LOGIN_VARIABLE

try:
    import fastavro
except ImportError:
    raise MoodwatchError("Avro needs an extra: pip install 'moodwatch[avro]'") from None

TIMEOUT_SECONDS = 10
MOST_SCHEMAS, DEEPEST_REFERENCE = 10_000, 20


class Registry:
    def __init__(self, url: str) -> None:
        self._url, self._has_answered = url.rstrip("/"), False
        user, _, password = os.environ.get(REGISTRY_LOGIN_VARIABLE, "").strip().partition(":")
        self._login = (user, password) if user else None
        self._schemas: dict[bytes, Any] = {}  # or why there is none

    def schema(self, schema_id: bytes) -> Any:
        """None for a JSON Schema, as its records can be read without it. `schema_id` has its magic byte."""
        if schema_id not in self._schemas:
            if len(self._schemas) >= MOST_SCHEMAS:
                self._schemas.clear()
            try:
                self._schemas[schema_id] = self._fetch(schema_id)
            except NotTextError as error:
                self._schemas[schema_id] = error
        if isinstance(schema := self._schemas[schema_id], NotTextError):
            raise NotTextError(str(schema))
        return schema

    def read(self, body: bytes, schema: Any) -> Any:
        try:
            return to_builtins(fastavro.schemaless_reader(io.BytesIO(body), schema, None))
        except (EOFError, ValueError, IndexError, OverflowError, MemoryError) as error:
            raise NotTextError(f"the record does not fit its Avro schema ({error!s:.100})") from None

    def _fetch(self, schema_id: bytes) -> Any:
        path = f"guids/{UUID(bytes=schema_id[1:])}" if schema_id[0] else f"ids/{int.from_bytes(schema_id)}"
        found = self._get(f"schemas/{path}")
        if (kind := found.get("schemaType", "AVRO")) == "JSON":
            return None
        if kind != "AVRO":
            raise NotTextError(f"the record's schema is {kind}; only Avro and JSON are read")
        try:
            return self._parsed(found, {}, DEEPEST_REFERENCE)
        except (KeyError, ValueError, TypeError, fastavro.schema.SchemaParseException) as error:
            raise NotTextError(f"the registry's {path} cannot be used ({error!s:.100})") from None

    def _parsed(self, found: dict[str, Any], named: dict[str, Any], depth: int) -> Any:
        """A schema may use types that other subjects define, which go into `named`."""
        for reference in found.get("references") or () if depth else ():
            if reference["name"] not in named:
                path = f"subjects/{quote(reference['subject'], safe='')}/versions/{int(reference['version'])}"
                self._parsed(self._get(path), named, depth - 1)
        return fastavro.parse_schema(json.decode(found["schema"]), named)

    def _get(self, path: str) -> dict[str, Any]:
        unavailable = RegistryUnavailableError if self._has_answered else MoodwatchError
        try:
            response = httpx.get(f"{self._url}/{path}", auth=self._login, timeout=TIMEOUT_SECONDS)
            if response.status_code in (401, 403):
                raise MoodwatchError(
                    f"the schema registry refused the login; set {REGISTRY_LOGIN_VARIABLE}=USER:PASSWORD"
                )
            # The registry's own 404 has a code of five digits, and a wrong address's has none.
            if response.status_code == 404 and response.json().get("error_code", 0) > 40_000:
                self._has_answered = True
                raise NotTextError(f"the schema registry has no {path}")
            found = json.decode(response.raise_for_status().content, type=dict[str, Any])
        except NotTextError:
            raise
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, AttributeError) as error:
            cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
            raise unavailable(f"no answer from a schema registry at {self._url} ({cause!s:.100})") from None
        self._has_answered = True
        return found
