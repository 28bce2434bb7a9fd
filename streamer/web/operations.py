"""From the API's signatures to request parsing and to OpenAPI."""

import inspect
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec
from starlette.requests import Request

from streamer.web.api import OPERATIONS, SeriesLimit


class Operation:
    def __init__(self, verb: str, path: str, method: Callable[..., Any]) -> None:
        self.verb, self.path, self.method = verb, path, method
        hints = get_type_hints(method, include_extras=True)
        self.result, self.body = hints.pop("return"), hints.pop("body", None)
        self.row = next(iter(get_args(self.result)), self.result)
        keywords = get_type_hints(get_args(hints.pop("window"))[0], include_extras=True) if "window" in hints else {}
        defaults = {name: parameter.default for name, parameter in inspect.signature(method).parameters.items()}
        fields = [
            (name, kind, msgspec.NODEFAULT if defaults[name] is inspect.Parameter.empty else defaults[name])
            for name, kind in hints.items()
        ]
        fields += [(name, kind | msgspec.UnsetType, msgspec.UNSET) for name, kind in keywords.items()]
        fields.append(("format", Literal["json", "csv"], "json"))
        self.parameters = msgspec.defstruct(
            f"{method.__name__}_parameters", fields, forbid_unknown_fields=True, kw_only=True
        )
        self._is_series = hints.get("limit") == SeriesLimit
        self.is_download = get_origin(self.result) is Iterator
        self._lists = {name for name, kind in get_type_hints(method).items() if get_origin(kind) in (list, tuple)}

    def arguments(self, request: Request, body: bytes) -> dict[str, Any]:
        given = request.query_params
        values = {
            name: given.getlist(name) if name in self._lists else given[name] for name in given
        } | request.path_params
        parsed = msgspec.structs.asdict(msgspec.convert(values, self.parameters, strict=False))
        arguments = {name: value for name, value in parsed.items() if value is not msgspec.UNSET}
        if self._is_series and arguments["format"] == "csv" and "limit" not in given:
            arguments["limit"] = None
        return arguments | ({"body": msgspec.json.decode(body or b"{}", type=self.body)} if self.body else {})


def operations() -> list[Operation]:
    return [Operation(*registered) for registered in OPERATIONS]


def openapi() -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    schemas: dict[str, Any] = {}
    for one in operations():
        (_, result, body), found = msgspec.json.schema_components(
            [one.parameters, str if one.is_download else one.result, one.body],
            ref_template="#/components/schemas/{name}",
        )
        parameters = found.pop(one.parameters.__name__)
        schemas |= found
        paths.setdefault(one.path, {})[one.verb.lower()] = {
            "operationId": one.method.__name__,
            "summary": one.method.__doc__,
            "parameters": [
                {
                    "name": name,
                    "in": "path" if f"{{{name}}}" in one.path else "query",
                    "required": name in parameters["required"],
                    "schema": schema,
                }
                for name, schema in parameters["properties"].items()
            ],
            "responses": {
                "200": {
                    "description": "The answer.",
                    "content": {"text/csv": {}} | ({} if one.is_download else {"application/json": {"schema": result}}),
                },
                "default": {"description": "An object whose `error` gives the cause."},
            },
        } | ({"requestBody": {"content": {"application/json": {"schema": body}}}} if one.body else {})
    components = {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "moodwatch", "version": version("moodwatch")},
        "paths": paths,
        "components": components,
        "security": [{}, {"token": []}],
    }
