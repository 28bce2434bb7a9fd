"""How inner loops are compiled.

Kernels never allocate: their callers hand them numpy arrays to fill. That lets numba leave out
reference counting, which would otherwise cost more than the work in a loop over tokens.
For the same reason an index that is not a constant must not be negative, unless it goes through `place_in`.
"""

import logging
from collections.abc import Callable
from functools import cache, wraps
from hashlib import blake2b
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import caching, cgutils, config, event
from numba.extending import intrinsic

from analyzers.arrays import Array
from analyzers.compiler import Compiler

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

CHECKS_TYPES = False  # the tests turn it on, to check that each fixed kernel is always given the same types

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "pipeline_class": Compiler}
_jit: Any = numba.jit  # its stubs leave out these options
_inline = _jit(**_OPTIONS, forceinline=True, no_cfunc_wrapper=True)


@cache
def _source_digest() -> bytes:
    """Of all that a kernel can take code or constants from."""
    digest = blake2b(b"bounds checked" if config.BOUNDSCHECK else b"")  # type: ignore[attr-defined]
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


class _KernelCache(caching.FunctionCache):
    """numba's own goes by the kernel's file alone, so it would miss a change to a step or constant in another."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._cache_file._source_stamp = _source_digest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba's own first imports all that compiling would need, which takes a third of a short command's time."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


def _compile(function: Callable[..., Any]) -> Any:
    dispatcher = _jit(function, nogil=True, **_OPTIONS)
    dispatcher._cache = _KernelCache(function)
    return dispatcher


class _Announcer(event.Listener):
    """Says once that the wait is for compiling, which happens only when the cache has no copy."""

    has_spoken = False

    def on_start(self, event: event.Event) -> None:
        if not self.has_spoken and event.data["dispatcher"].py_func.__module__.startswith("analyzers"):
            self.has_spoken = True
            logging.getLogger(__name__).info(
                "compiling for this machine, which takes up to half a minute; each part is compiled only once"
            )

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A loop called from Python: compiled once, cached on disk, and run without the GIL."""
    return cast("Callable[Arguments, Result]", _compile(function))


def fixed_kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A kernel whose arguments always have the same types, down to each array's dtype and layout.

    They are worked out on the first call alone. Doing so each time takes longer than reading a whole post.
    """
    dispatcher, compiled = _compile(function), None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None or CHECKS_TYPES:
            compiled = dispatcher.compile(tuple(map(numba.typeof, arguments)))
            assert len(dispatcher.signatures) == 1, f"{function.__name__} was given other types"
        return compiled(*arguments)

    return cast("Callable[Arguments, Result]", call)


def step(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A part of a kernel, compiled into its caller."""
    return cast("Callable[Arguments, Result]", _inline(function))


@step
def place_in(array: Array, index: int) -> int:
    """For an index that may be negative, and then counts from the end."""
    return index + len(array) if index < 0 else index


@step
def item_at(array: Array, index: int) -> Any:
    """`array[index]` as Python reads it, in an array of one dimension."""
    return array[place_in(array, index)]


def _prefetch(_typing: Any, array: Any, _place: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        items = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(items, [arguments[1]]), cgutils.voidptr_t)
        for_reading, to_keep, as_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, to_keep, as_data])

    return numba.void(array, numba.int64), generate


# Starts bringing an array's item into the cache, so that the wait overlaps other work. Its place counts over all axes.
prefetch = cast("Callable[[Array, int], None]", intrinsic(_prefetch))
