"""The config file. Its plain keys are defaults for the options of the same name."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from analyzers.errors import MoodwatchError
from analyzers.series.changes import DEFAULT_FALSE_ALARMS
from streamer.rows import Schedule, Watch
from streamer.sinks.destinations import Destination

NOT_PATHS = ("default", "lexicon", "nb", "none")


class WatchTable(Struct, forbid_unknown_fields=True):
    query: str = ""
    false_alarms: float = DEFAULT_FALSE_ALARMS
    muted: tuple[str, ...] | None = None  # if left out, the stored mutes stay
    targets: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    direction: str = ""
    severity: str = "low"
    names: tuple[str, ...] = ()


class TargetTable(Struct, forbid_unknown_fields=True):
    url: str
    kind: str = ""
    secret: str = ""
    kinds: tuple[str, ...] = ()
    direction: str = ""
    severity: str = "low"
    alerts: bool = True


class ReportTable(Struct, forbid_unknown_fields=True):
    target: str
    every: Literal["day", "week"] = "week"
    query: str = ""
    hour: int = 8
    tz: str | None = None


class Config(Struct, forbid_unknown_fields=True):
    db: str | None = None
    model: str | list[str] | None = None
    lexicon: str | None = None
    second_opinion: bool | None = None
    tz: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    plain_text: bool | None = None
    keep_fields: list[str] | None = None
    drop_fields: list[str] | None = None
    schema_registry: str | None = None
    sink: str | None = None
    group: str | None = None
    start: str | None = None
    workers: int | None = None
    keep: str | None = None
    dashboard_url: str | None = None
    host: str | None = None
    port: int | None = None
    log_format: str | None = None
    fields: dict[str, str] = {}
    kafka: dict[str, Any] = {}
    watches: dict[str, WatchTable | str] = {}
    targets: dict[str, TargetTable | str] = {}
    reports: dict[str, ReportTable] = {}

    @classmethod
    def read(cls, path: Path) -> "Config":
        """Paths in it are taken from its own folder."""
        try:
            config = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), cls)
        except (ValueError, msgspec.ValidationError) as error:
            raise MoodwatchError(f"{path}: {error}") from None

        def beside(name: str) -> str:
            return (
                name
                if "://" in name or name in NOT_PATHS or name.startswith("hf:")
                else str(path.parent / Path(name).expanduser())
            )

        config.db, config.lexicon = config.db and beside(config.db), config.lexicon and beside(config.lexicon)
        config.model = config.model and [
            beside(name) for name in ([config.model] if isinstance(config.model, str) else config.model)
        ]
        config.kafka = dict(_flat(config.kafka))
        return config

    def defaults(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in msgspec.structs.asdict(self).items()
            if value is not None and not isinstance(value, dict)
        }

    def watch_list(self, stored: Sequence[Watch] = ()) -> list[Watch]:
        tables = {name: WatchTable(table) if isinstance(table, str) else table for name, table in self.watches.items()}
        if unknown := {target for table in tables.values() for target in table.targets} - self.targets.keys():
            raise MoodwatchError(
                f"a watch names the target {min(unknown)}, which has no [targets.{min(unknown)}] table"
            )
        mutes = {watch.name: watch.muted for watch in stored}
        for name, table in tables.items():
            if table.muted is None:
                tables[name] = msgspec.structs.replace(table, muted=mutes.get(name, ()))
        return [Watch(name, **msgspec.structs.asdict(table)) for name, table in tables.items()]

    def schedules(self) -> list[Schedule]:
        return [
            Schedule(name, table.target, table.every, table.query, table.hour, table.tz or self.tz or "UTC")
            for name, table in self.reports.items()
        ]

    def destinations(self) -> list[Destination]:
        return [
            Destination(table, name=name)
            if isinstance(table, str)
            else Destination(name=name, **msgspec.structs.asdict(table))
            for name, table in self.targets.items()
        ]


def _flat(table: dict[str, Any], prefix: str = "") -> list[tuple[str, Any]]:
    """TOML reads `security.protocol = ...` as a table within a table."""
    return [
        item
        for name, value in table.items()
        for item in (_flat(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)])
    ]
