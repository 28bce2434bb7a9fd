"""Finds the reader for each record, by its field names and by a sample of the records around it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from streamer.ingest.formats import debezium
from streamer.ingest.formats.columnar import CONNECT_NAMES, Layout
from streamer.ingest.formats.columns import SAMPLED_RECORDS, Choice, ColumnChooser, no_text_among
from streamer.ingest.formats.containers import Items, listed, records_within, table_in, wrapped
from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.generic import field_reader
from streamer.ingest.formats.names import WRAPPERS
from streamer.ingest.formats.paths import Record, value_at
from streamer.ingest.formats.recognition import Decoded, platform_of
from streamer.ingest.formats.records import ReadOptions, Row

MOST_SHAPES = 1_000  # sets of field names whose readers are cached
MOST_LAYOUTS = 20
MOST_SAMPLES, LASTING_SAMPLE = 20, 20  # samples that are kept, and the records that one needs to outlast its batch
Reader = Callable[[Record], Decoded]


class Readers:
    def __init__(
        self, topic: str, options: ReadOptions, dates: DateReader, parse: Callable[[Any], Any], *, whole: bool
    ) -> None:
        self._options, self._dates, self._parse, self._whole = options, dates, parse, whole
        self._by_names: dict[tuple[str, ...], Reader] = {}
        self._layouts: dict[tuple[str, ...], Layout | None] = {}  # for the names that are read by their columns
        self._choosers: list[tuple[set[str], ColumnChooser]] = []
        self._neighbours: Sequence[Any] = ()
        self.changes = debezium.ChangeLog(topic, dates, parse, self._read_row)
        self.formats: dict[str, None] = {}  # that have been met, in order
        self.choices: list[Choice] = []

    def forget(self) -> None:
        """The next records are of another table."""
        self._by_names.clear()
        self._layouts.clear()
        self._choosers.clear()

    def look_among(self, neighbours: Sequence[Any]) -> None:
        """The raw records that the next ones are among."""
        self._neighbours = neighbours
        self._choosers = [pair for pair in self._choosers if len(pair[1].sample) >= LASTING_SAMPLE]

    def read(self, record: Any) -> Decoded:
        if isinstance(record, dict):
            return (self._by_names.get(tuple(record)) or self._reader_for(record))(record)
        if isinstance(record, list):
            return Items(record)
        raise BadRecordError("not a JSON object")

    def layout_of(self, raw: Any) -> tuple[Layout | None, bool]:
        """For records like this one, if such have been read; and whether they are in Kafka Connect's envelopes."""
        record = self._parsed(raw)
        is_envelope = isinstance(record, dict) and self._by_names.get(tuple(record)) == self._unwrap
        if is_envelope := is_envelope and tuple(record) == CONNECT_NAMES:
            record = record["payload"]
        return self._layouts.get(tuple(record)) if isinstance(record, dict) else None, is_envelope

    def _reader_for(self, record: Record) -> Reader:
        is_json = not isinstance(record, Row)
        if is_json and not self._options.fields and (platform := platform_of(record)):
            return self._cached(record, lambda one: platform.read(one, self._dates), platform.name)
        if is_json and debezium.is_change(record.keys()):
            return self._cached(record, self.changes.read_change, "Debezium")
        if debezium.is_flattened(record.keys()):
            return self._cached(record, self.changes.read_flattened, "Debezium, flattened")
        if is_json and (rows := table_in(record)):
            return lambda _: rows
        if is_json and (inner := wrapped(record)) is not None and not self._has_own_text(record):
            is_thread = isinstance(inner, Items) and self._chooser(record).has_prose(record)
            return self._cached(record, _thread_and_replies if is_thread else self._unwrap, "")
        if is_json and (items := listed(record)) and self._is_document(record):
            return lambda _: items
        choice = self._choice(record)
        reader = self._cached(record, self._column_reader(choice, record), choice.tool.name if choice.tool else "")
        self._layouts[tuple(record)] = Layout.of(choice, tuple(record)) if len(self._layouts) < MOST_LAYOUTS else None
        return reader

    def _unwrap(self, record: Record) -> Decoded:
        if (inner := wrapped(record)) is None:  # under the same names, this one holds no other record
            return self._column_reader(self._choice(record), record)(record)
        return inner if isinstance(inner, Items) else self.read(inner)

    def _has_own_text(self, record: Record) -> bool:
        """A name such as `post` may hold a text in one record and an object in the next."""
        paths = ColumnChooser([record], self._options.fields).text_by_name(record)
        value = value_at(record, paths[-1]) if paths else {}
        return not isinstance(value, dict | list) or _is_rich_text(value)

    def _is_document(self, record: Record) -> bool:
        """Not a post, nor one among posts that lacks its text, as a photo does."""
        if self.choices or self._has_own_text(record):
            return False
        return not any(map(self._has_own_text, self._chooser(record).sample[:10]))

    def _cached(self, record: Record, reader: Reader, format_name: str) -> Reader:
        if len(self._by_names) >= MOST_SHAPES:
            self.forget()
        self._by_names[tuple(record)] = reader
        if format_name:
            self.formats[format_name] = None
        return reader

    def _column_reader(self, choice: Choice, record: Record) -> Reader:
        if not choice.paths:
            raise no_text_among(record)
        if len(self.choices) < MOST_SHAPES:
            self.choices.append(choice)
        read = field_reader(choice, record, self._dates, whole=self._whole)
        if not (path := choice.tool and choice.tool.replies):
            return read

        def with_replies(one: Record) -> Decoded:
            if not (replies := value_at(one, path)):
                return read(one)
            return Items([{name: value for name, value in one.items() if name != path.partition(".")[0]}, *replies])

        return with_replies

    def _read_row(self, row: Record) -> Decoded:
        """A change's row. A mapping may name a column, or its whole path from `after`."""
        if any(path.startswith("after.") for path in self._options.fields.values()):
            row = {"after": row}
        return self.read(row)

    def _choice(self, record: Record) -> Choice:
        return self._chooser(record).choose(record, needs_time=not self._whole)

    def _chooser(self, record: Record) -> ColumnChooser:
        """Records that share most of their names are judged by one sample, so that they are read alike."""
        for names, chooser in self._choosers:
            if _are_alike(names, record.keys()):
                return chooser
        within = (one for raw in self._neighbours[:SAMPLED_RECORDS] for one in records_within(self._parsed(raw)))
        sample = [one for one in islice(within, 5 * SAMPLED_RECORDS) if _are_alike(set(one), record.keys())]
        chooser = ColumnChooser(sample or [record], self._options.fields)
        self._choosers = [(set(record), chooser), *self._choosers[:MOST_SAMPLES]]
        return chooser

    def _parsed(self, raw: Any) -> Any:
        with suppress(BadRecordError, RecursionError):
            return self._parse(raw) if isinstance(raw, str | bytes) else raw
        return None


def _thread_and_replies(record: Record) -> Items:
    own = {name: value for name, value in record.items() if name not in WRAPPERS}
    replies = wrapped(record)
    return Items([own, *(replies if isinstance(replies, Items) else ())])


def _is_rich_text(value: object) -> bool:
    """A list of pieces, as Telegram has it."""
    return isinstance(value, list) and any(isinstance(piece, str) for piece in value) and len(value) < 100


def _are_alike(names: set[str], others: Iterable[str]) -> bool:
    return 2 * len(names.intersection(others)) >= len(names.union(others))
