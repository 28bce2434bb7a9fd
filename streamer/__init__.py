"""moodwatch: everything with a clock, socket or disk. The names here, and `streamer.rows`, are its Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analyzers.errors import MoodwatchError as MoodwatchError
    from streamer.jobs.inspecting import inspect as inspect
    from streamer.jobs.outside_series import series_cycles as series_cycles
    from streamer.jobs.publishing import publish as publish
    from streamer.jobs.training import evaluate as evaluate
    from streamer.jobs.training import train as train
    from streamer.monitor import Monitor as Monitor
    from streamer.rows import Schedule as Schedule
    from streamer.rows import Watch as Watch
    from streamer.scoring.scorer import Scorer as Scorer
    from streamer.sinks.destinations import Destination as Destination
    from streamer.sinks.plots import plot as plot
    from streamer.sinks.senders import send_test_alert as send_test_alert
    from streamer.web.app import serve as serve

_MODULES = {
    "Destination": "streamer.sinks.destinations",
    "Monitor": "streamer.monitor",
    "MoodwatchError": "analyzers.errors",
    "Schedule": "streamer.rows",
    "Scorer": "streamer.scoring.scorer",
    "Watch": "streamer.rows",
    "evaluate": "streamer.jobs.training",
    "inspect": "streamer.jobs.inspecting",
    "plot": "streamer.sinks.plots",
    "publish": "streamer.jobs.publishing",
    "send_test_alert": "streamer.sinks.senders",
    "series_cycles": "streamer.jobs.outside_series",
    "serve": "streamer.web.app",
    "train": "streamer.jobs.training",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command line starts without numpy."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(_MODULES[name]), name)
