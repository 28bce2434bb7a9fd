"""Keeps users' text from acting as anything else."""

import re

# Control codes, line separators, and the marks that turn the direction of text around.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    return _CONTROLS.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def spreadsheet_text(text: str) -> str:
    """A cell that cannot become a formula. Line breaks are kept."""
    if not text.isprintable():
        text = "\n".join(map(printable, text.split("\n")))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")) else text
