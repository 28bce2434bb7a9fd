"""The one kind of error that users are meant to see."""


class MoodwatchError(Exception):
    """Something that the user can put right. The message gives the cause and the fix in one line."""


class UsageError(MoodwatchError):
    """An argument is wrong whatever the store or file holds."""
