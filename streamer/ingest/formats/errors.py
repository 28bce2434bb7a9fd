"""Why a record could not be read."""

from analyzers.errors import MoodwatchError


class BadRecordError(ValueError):
    """The record is set aside with this reason, and the stream goes on."""

    def __init__(self, reason: str, record: str = "") -> None:
        super().__init__(reason)
        self.record = record


class NoTextError(BadRecordError):
    """None of the record's columns holds a text."""


class NotTextError(BadRecordError):
    """The record is neither JSON nor plain text."""


class RegistryUnavailableError(MoodwatchError):
    """The records are sound, and must be tried again."""


class BlankTextError(BadRecordError):
    """The record has a column for its text, and nothing in it."""
