"""Settings of the interpreter, for a process that does nothing but ingest."""

import ctypes
import gc
import platform
import sys

# For glibc's mallopt. Each thread would hold on to the most memory that it ever used, so they share one arena;
# and a batch's arrays are kept for the next one, where the system would take them back and clear them again.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
MALLOC_SETTINGS = {M_ARENA_MAX: 1, M_MMAP_THRESHOLD: 32 << 20, M_TRIM_THRESHOLD: 128 << 20}


def tune_interpreter() -> None:
    """For threads that pass large batches along."""
    sys.setswitchinterval(0.0002)  # one that is back from a kernel should not wait long for the GIL
    gc.freeze()
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(parameter, value)
