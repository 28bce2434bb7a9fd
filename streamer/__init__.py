"""moodwatch: everything with a clock, socket or disk. The names here are its Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analyzers.errors import MoodwatchError
    from streamer.monitor import Monitor
    from streamer.rows import Watch
    from streamer.scoring.scorer import Scorer

__all__ = ["Monitor", "MoodwatchError", "Scorer", "Watch"]
_HOMES = {
    "Monitor": "streamer.monitor",
    "MoodwatchError": "analyzers.errors",
    "Scorer": "streamer.scoring.scorer",
    "Watch": "streamer.rows",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command line starts without numpy."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(_HOMES[name]), name)
