"""Clocks, and rows of a Markdown table."""

import os
import subprocess
import time
from pathlib import Path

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


def processor_seconds(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def megabytes(process, measure):
    """`VmRSS` is its memory now, and `VmHWM` its peak. Zero once it has ended."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) / 1024 for line in lines if line.startswith(measure))


def cost(*args):
    """A command's seconds, and its peak of memory in MB."""
    started, peak = time.perf_counter(), 0
    with subprocess.Popen([*COMMAND, *map(str, args)], stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            peak = max(peak, megabytes(run, "VmHWM"))
            time.sleep(0.02)
    assert run.returncode == 0
    return time.perf_counter() - started, peak
