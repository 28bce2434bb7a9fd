"""How inner loops are compiled.

Kernels never allocate: their callers hand them numpy arrays to fill. That lets numba leave out
reference counting, which would otherwise cost more than the work in a loop over tokens.
"""

import logging
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import event

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_jit: Any = numba.jit  # its stubs leave out these options
_compile = _jit(cache=True, nogil=True, error_model="numpy", _nrt=False)
_inline = _jit(error_model="numpy", _nrt=False, forceinline=True, no_cfunc_wrapper=True)


class _Announcer(event.Listener):
    """Says once that the wait is for compiling, which happens only when the cache has no copy."""

    has_spoken = False

    def on_start(self, event: event.Event) -> None:
        if not self.has_spoken and event.data["dispatcher"].py_func.__module__.startswith("analyzers"):
            self.has_spoken = True
            logging.getLogger(__name__).info(
                "compiling for this machine; this happens once, and takes up to half a minute"
            )

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A loop called from Python: compiled once, cached on disk, and run without the GIL."""
    return cast("Callable[Arguments, Result]", _compile(function))


def step(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A part of a kernel, compiled into its caller."""
    return cast("Callable[Arguments, Result]", _inline(function))
