"""numba's compiler, changed so that kernels treat arrays as C does.

numba tests every signed index, in case it is negative and counts from the end. That slows a loop over tokens by a
quarter. Constant indexes and slices cost nothing, and keep their Python meaning.

It also allows for a write to one array changing another. Here, an array that is written overlaps no other argument.
"""

from typing import Any, cast

from numba.core import compiler, compiler_machinery, ir, typed_passes, types


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in cast("Any", index)])
    return types.uintp if isinstance(index, types.Integer) else index


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _MakeIndexesUnsigned(compiler_machinery.FunctionPass):
    _name = "make_indexes_unsigned"

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            is_indexing = isinstance(node, ir.SetItem) or getattr(node, "op", "") == "getitem"
            if is_indexing and isinstance(signature.args[0], types.Array):
                array, index, *value = state.calltypes.pop(node).args
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


class Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        cast("Any", self.state).flags.noalias = True
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_MakeIndexesUnsigned, typed_passes.NopythonRewrites)
        passes.finalize()
        return [passes]
