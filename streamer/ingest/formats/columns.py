"""Chooses the columns of a record of no known platform: by their names, and by what their values look like."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from analyzers.series.columns import HOUR
from streamer.ingest.formats.dates import is_zone
from streamer.ingest.formats.errors import BadRecordError, NoTextError
from streamer.ingest.formats.names import USUAL, WORDS, Tool, plain, says, tool_of, usual_names, words_of
from streamer.ingest.formats.paths import Record, leaves, value_at
from streamer.ingest.formats.values import Column

UNNAMED = "column ("  # how the name of a column with no header starts
SAMPLED_RECORDS = 200
CLEARLY_LONGER = 2  # times as long as any other prose
LEAST_UNIQUE = 0.9  # share of distinct texts that must have an id of their own
SAME_TIME_SECONDS = 26 * HOUR  # two columns this close hold one time, in other zones or precisions
_POSTS_OWN_TIME = re.compile("(tweet|post|comment|review)created")


class AmbiguousColumnsError(BadRecordError):
    def __init__(self, field: str, names: Iterable[str]) -> None:
        listed = " or ".join(map(repr, names))
        super().__init__(f"{field} could be {listed:.300}; choose with --field {field}=NAME")


@dataclass
class Choice:
    """Each field's columns, which are joined if there are several, and why they were taken."""

    paths: dict[str, list[str]] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    spare_times: list[str] = field(default_factory=list)  # for a record whose own time is missing
    whole_text: str = ""  # the column that has a long post's text where the usual one is cut short
    tool: Tool | None = None

    def take(self, name: str, paths: Sequence[str], reason: str) -> None:
        if paths and name not in self.paths:
            self.paths[name], self.reasons[name] = list(paths), reason


def no_text_among(names: Iterable[str]) -> NoTextError:
    return NoTextError(f"no text among the columns {', '.join(names):.200}; name it with --field text=NAME")


def mapped(names: Sequence[str], mapping: Mapping[str, str]) -> dict[str, str]:
    """Those paths of the user's mapping that records with these names can have."""
    present = {plain(name): name for name in reversed(names)}
    present |= {str(number): name for number, name in enumerate(names, 1) if name.startswith(UNNAMED)}
    return {
        name: present.get(plain(path), path)
        for name, path in mapping.items()
        if plain(path) in present or path.split(".")[0] in names
    }


class ColumnChooser:
    def __init__(self, sample: Sequence[Record], mapping: Mapping[str, str]) -> None:
        self.sample, self._mapping = sample[:SAMPLED_RECORDS], mapping
        self._column: Callable[[str], Column] = cache(lambda path: Column(value_at(one, path) for one in self.sample))

    def text_by_name(self, record: Record) -> list[str]:
        """The columns that the user, a known tool or a usual name gives for the text."""
        return self._named(record).paths.get("text") or usual_names("text", record)[:1] * ("text" not in self._mapping)

    def has_prose(self, record: Record) -> bool:
        """Of its own, and so do several others: then it is a post, whatever lists it has."""
        names = [name for name in record if not says(name, "not_text") and plain(name) != "title"]
        return any(self._column(name).is_telling and self._column(name).is_prose for name in names)

    def has_text(self, record: Record) -> bool:
        try:
            return "text" in self._with_text(record)[0].paths
        except AmbiguousColumnsError:
            return True

    def choose(self, record: Record, *, needs_time: bool = True) -> Choice:
        """Nothing is chosen for a record with no text."""
        choice, names = self._with_text(record)
        if "text" not in choice.paths:
            return Choice()
        steps: dict[str, Callable[[Choice, list[str]], Any]] = {"id": self._take_id, "author": self._take_author}
        for name, take in (({"created_at": self._take_time} if needs_time else {}) | steps).items():
            if name not in self._mapping and name not in choice.paths:
                take(choice, self._free(choice, names))
        self._take_nested(choice, [path for path in leaves(record) if path not in names], needs_time=needs_time)
        if (whole := [name for name in names if plain(name) in WORDS["whole_text"]]) and "text" not in self._mapping:
            choice.whole_text = whole[0]
        for name in {"language", "repost_of", "url"} - self._mapping.keys():
            choice.take(name, usual_names(name, self._free(choice, names))[:1], "its usual name")
        return choice

    def _with_text(self, record: Record) -> tuple[Choice, list[str]]:
        """Also the names among which to seek the other fields."""
        names, choice = list(record), self._named(record)
        if "text" not in self._mapping:
            self._take_text(choice, names)
            if "text" not in choice.paths:  # its post may be nested
                self._take_text(choice, names := list(leaves(record)))
        return choice, names

    def _named(self, record: Record) -> Choice:
        choice = Choice(tool=tool_of(record))
        for name, path in mapped(list(record), self._mapping).items():
            choice.take(name, [path], "named with --field")
        if choice.tool:
            self._take_tools(choice, choice.tool, record)
        return choice

    def _take_nested(self, choice: Choice, paths: list[str], *, needs_time: bool) -> None:
        """A time or an author may lie deeper than the text. So does much else, so its name must say what it is."""
        times = [path for path in paths if self._time_rank(path) == 1 and self._column(path).times]
        if needs_time and times and not {"created_at"} & {*choice.paths, *self._mapping}:
            self._take_time(choice, times)
        if paths and not {"author"} & {*choice.paths, *self._mapping}:
            self._take_author(choice, self._free(choice, paths))

    def _free(self, choice: Choice, names: list[str]) -> list[str]:
        taken = {path for paths in choice.paths.values() for path in paths}
        return [name for name in names if name not in taken]

    def _take_tools(self, choice: Choice, tool: Tool, record: Record) -> None:
        present = {plain(path): path for path in leaves(record)}
        for name, paths in tool.columns.items():
            found = [present[plain(path)] for path in paths.split() if plain(path) in present][:1]
            if name == "text" and tool.title:
                found.insert(0, present[plain(tool.title)])
            if name not in self._mapping:
                choice.take(name, found, f"as in {tool.name}")

    def _take_text(self, choice: Choice, names: list[str]) -> None:
        if "text" in choice.paths:
            return
        column, usual = self._column, usual_names("text", names)
        if usual and plain(usual[0]) == "text" and self._holds_text(usual[0], has_rivals=False):
            choice.take("text", usual[:1], "its usual name")  # with no need to look at the other columns
            return
        prose = [name for name in names if column(name).is_prose and not says(name, "not_text")]
        named = [name for name in prose if says(name, "text") or says(name, "post")]
        for name in usual:
            if self._holds_text(name, has_rivals=bool(set(named) - {name})):
                choice.take("text", [name], "its usual name")
                return
        worded = [name for name in named if says(name, "text")]
        short = [name for name in names if says(name, "text") and not says(name, "not_text") and column(name).is_words]
        candidates = sorted(worded or named or prose or short, key=lambda name: -column(name).length)
        rivals = [name for name in candidates if CLEARLY_LONGER * column(name).length > column(candidates[0]).length]
        if len(rivals) > 1:
            raise AmbiguousColumnsError("text", rivals)
        choice.take(
            "text", rivals, "the only prose" if len(prose) == 1 else "prose, and the likeliest by name and length"
        )

    def _holds_text(self, name: str, *, has_rivals: bool) -> bool:
        """A usual name is believed, unless its values are no text, or a few words that recur beside real prose."""
        column = self._column(name)
        if plain(name) == "text" and (not column.is_numbers or not column.is_telling):
            return True
        if not column.is_words:
            return not column.is_telling and not has_rivals
        return not (has_rivals and column.is_telling and column.variety <= 0.5 and not column.is_prose)

    def _take_id(self, choice: Choice, names: list[str]) -> None:
        texts = self._column(choice.paths["text"][-1]).values

        def is_unique(name: str) -> bool:
            pairs = {(str(one), str(text)) for one, text in zip(self._column(name).values, texts, strict=True) if one}
            return len({one for one, _ in pairs}) >= LEAST_UNIQUE * len(pairs)

        usual = usual_names("id", names)
        unnamed = [
            name
            for name in names
            if name.startswith(UNNAMED) and self._column(name).share(lambda one: one.isdecimal() and len(one) > 5) == 1
        ]
        choice.take("id", [name for name in usual if is_unique(name)][:1], "a usual name, and unique")
        choice.take("id", [name for name in usual if plain(name) in USUAL["id"][:2]][:1], "its usual name")
        choice.take("id", [name for name in unnamed if is_unique(name)][:1], "long numbers that are unique")

    def _take_author(self, choice: Choice, names: list[str]) -> None:
        column, usual = self._column, usual_names("author", names)
        others = [
            name
            for name in names
            if says(name, "author") and words_of(name) <= WORDS["author"] | WORDS["about_author"] | WORDS["post"]
            if not says(name, "time") or "by" in words_of(name)
        ]
        others = sorted(others, key=lambda name: "id" in words_of(name))
        others = [name for name in others if column(name).is_words or "id" in words_of(name)]
        perhaps = [name for name in names if plain(name) in WORDS["perhaps_author"] and not column(name).is_prose]
        unnamed = [name for name in names if name.startswith(UNNAMED) and column(name).variety > 0.7]
        handles = [name for name in usual + others if column(name).is_handles and "id" not in words_of(name)]
        is_object = [name for name in usual[:1] if any(isinstance(one, dict) for one in column(name).filled)]
        choice.take("author", is_object, "its usual name")
        choice.take("author", handles[:1], "named for an author, and handles")
        choice.take(
            "author", [name for name in usual + others + perhaps if column(name).filled][:1], "named for an author"
        )
        choice.take("author", usual[:1], "its usual name")
        choice.take("author", [name for name in unnamed if column(name).is_handles][:1], "handles")

    def _take_time(self, choice: Choice, names: list[str]) -> None:
        column = self._column
        ranks = {name: rank for name in names if (rank := self._time_rank(name)) is not None and column(name).times}
        if not ranks:  # values that cannot be read must then be rejects, since any other time would be invented
            empty = [name for name in names if self._time_rank(name) in (1, 2) and not column(name).filled]
            choice.take("created_at", (usual_names("created_at", names) + empty)[:1], "its usual name")
            return
        order = {name: (column(name).is_constant, rank) for name, rank in ranks.items()}
        best = [name for name in ranks if order[name] == min(order.values())]
        first = (usual_names("created_at", best) or best)[0]
        same = [first, *(name for name in ranks if name != first and _agree(column(name), column(first)))]
        if rivals := [name for name in best if name not in same and plain(name) not in USUAL["created_at"]]:
            raise AmbiguousColumnsError("created_at", [first, *rivals])
        exact, *choice.spare_times = sorted(same, key=lambda name: (ranks[name] > 3, -column(name).exactness))
        clocks = [name for name in names if column(name).is_clocks and not says(name, "not_clock")] * (
            column(exact).exactness == 0
        )
        zones = [name for name in usual_names("zone", names) if column(name).share(is_zone) == 1]
        needs_zone = bool(clocks) or column(exact).exactness == 1
        reason = "times, and the most exact of those that agree" if same[1:] else "times, and the likeliest by name"
        choice.take("created_at", [exact, *clocks[:1], *zones[:needs_zone]], reason)

    def _time_rank(self, name: str) -> int | None:
        """How likely its name is for the post's own time, with 0 the likeliest; None if it is not that."""
        if says(name, "another_time"):
            return None
        if name.startswith("_") or says(name, "later_time"):  # a tool's own time, or that of an edit
            return 5 if says(name, "time") or says(name, "later_time") else None
        if plain(name) in USUAL["created_at"] or _POSTS_OWN_TIME.match(plain(name)):
            return 0
        if says(name, "time") or "date" in plain(name).replace("idate", ""):
            return 1 if says(name, "post") or words_of(name) & {"created", "posted", "published"} else 2
        return None if self._column(name).is_numbers and not self._is_unnamed_epoch(name) else 3

    def _is_unnamed_epoch(self, name: str) -> bool:
        """Ids can look like epoch seconds, but they count up in small steps, or lie outside the web's years."""
        if not name.startswith(UNNAMED):
            return False
        column = self._column(name)
        times = [min(times) for times in column.times if times]
        is_spelled = any(not self._column(other).is_numbers and self._column(other).times for other in self.sample[0])
        is_seconds = column.share(lambda value: len(value.partition(".")[0]) in (10, 13)) == 1
        return bool(times) and is_seconds and not is_spelled and max(times) - min(times) > 2 * len(times)


def _agree(one: Column, other: Column) -> bool:
    pairs = [(ours, theirs) for ours, theirs in zip(one.times, other.times, strict=True) if ours and theirs]
    near = sum(min(abs(a - b) for a in ours for b in theirs) <= SAME_TIME_SECONDS for ours, theirs in pairs)
    return near > 0.9 * len(pairs)
