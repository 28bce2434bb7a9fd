"""Clocks, and rows of a Markdown table."""

import subprocess
import time

from tests.support import COMMAND


def seconds(work, tries=1):
    """The best of some tries."""
    times = []
    for _ in range(tries):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def command(*args, tries=1, **options):
    return seconds(
        lambda: subprocess.run([*COMMAND, *map(str, args)], check=True, capture_output=True, **options), tries
    )


def report(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*names):
    print()
    report(*names)
    print("|---" * len(names) + "|")


def shown(duration):
    """In the unit that suits it."""
    value, unit = next(
        (duration / size, unit)
        for size, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
        if duration >= size or unit == "µs"
    )
    return f"{value:.{0 if value >= 20 else 1}f} {unit}"
