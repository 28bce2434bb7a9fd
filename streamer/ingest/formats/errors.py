"""Why a record could not be read."""


class BadRecordError(ValueError):
    """The record is set aside with this reason, and the stream goes on."""

    def __init__(self, reason: str, record: str = "") -> None:
        super().__init__(reason)
        self.record = record
