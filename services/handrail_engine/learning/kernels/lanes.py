"""Vectors of 16 float32 lanes for kernels, in portable LLVM IR: each CPU uses the registers that it has.

numba's own vectoriser cannot keep a block of a matrix product in registers, and BLAS calls cost more than
a small product does. Positions are indexes into a flat float32 array, and are not checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
BLOCK = 8
"""The side of the square that `transpose_block` turns."""

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, None)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


_lanes, _memory, _index = _LanesType(), types.float32[::1], types.intp


def _operation(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *arguments)` callable from kernels. An array arrives as a pointer to its data."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, _: Any, packed: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data if kind == _memory else value
                for kind, value in zip(signature.args, cgutils.unpack_tuple(builder, packed[0]), strict=True)
            ]
            result = emit(builder, *values)
            return context.get_dummy_value() if result is None else result

        def typed(context: Any, *arguments: Any) -> Any:
            return signature.return_type(types.StarArgTuple.from_types(signature.args)), generate

        return intrinsic(typed)

    return define


def _pointer(builder: Any, data: Any, position: Any, kind: Any = _VECTOR) -> Any:
    return builder.bitcast(builder.gep(data, [position], inbounds=True), kind.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(
        first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    )


@_operation(_lanes(_memory, _index))
def load(builder: Any, data: Any, position: Any) -> Any:
    return builder.load(_pointer(builder, data, position), align=4)


@_operation(types.void(_memory, _index, _lanes))
def store(builder: Any, data: Any, position: Any, vector: Any) -> None:
    builder.store(vector, _pointer(builder, data, position), align=4)


@_operation(_lanes(_memory, _index, _index))
def spread(builder: Any, data: Any, start: Any, offset: Any) -> Any:
    """The number at `start + offset` in every lane. Kept apart, the two become one addressing mode."""
    number = builder.load(builder.gep(builder.gep(data, [start], inbounds=True), [offset], inbounds=True))
    first = builder.insert_element(_ZEROS, number, ir.IntType(32)(0))
    return _shuffle(builder, first, _ZEROS, [0] * LANES)


@_operation(_lanes())
def zeros(builder: Any) -> Any:
    return _ZEROS


@_operation(_lanes(_lanes, _lanes))
def add(builder: Any, first: Any, second: Any) -> Any:
    return builder.fadd(first, second)


@_operation(_lanes(_lanes, _lanes, _lanes))
def add_product(builder: Any, total: Any, first: Any, second: Any) -> Any:
    return builder.fadd(total, builder.fmul(first, second, flags=["contract"]), flags=["contract"])


@_operation(_lanes(_lanes, _lanes))
def where_positive(builder: Any, gate: Any, vector: Any) -> Any:
    """`vector` in the lanes where `gate` is above zero, and zero in the rest."""
    return builder.select(builder.fcmp_unordered(">", gate, _ZEROS), vector, _ZEROS)


@_operation(types.boolean(_lanes))
def any_nonzero(builder: Any, vector: Any) -> Any:
    flags = builder.bitcast(builder.fcmp_unordered("!=", vector, _ZEROS), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


@_operation(types.float32(_lanes))
def lane_sum(builder: Any, vector: Any) -> Any:
    while (half := vector.type.count // 2) >= 1:
        low, high = (_shuffle(builder, vector, vector, list(range(at, at + half))) for at in (0, half))
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, ir.IntType(32)(0))


@_operation(types.void(_memory, _index, _index, _index, _index))
def transpose_block(
    builder: Any, data: Any, source: Any, source_stride: Any, to: Any, to_stride: Any
) -> None:
    kind = ir.VectorType(ir.FloatType(), BLOCK)

    def row(start: Any, stride: Any, number: int) -> Any:
        return _pointer(builder, data, builder.add(start, builder.mul(stride, stride.type(number))), kind)

    rows = [builder.load(row(source, source_stride, number), align=4) for number in range(BLOCK)]
    # Exchange the off-diagonal corners of every square of side 2, then 4, then 8.
    for span in (1, 2, 4):
        upper = [BLOCK + lane - span if lane & span else lane for lane in range(BLOCK)]
        lower = [BLOCK + lane if lane & span else lane + span for lane in range(BLOCK)]
        rows = [
            _shuffle(builder, rows[number & ~span], rows[number | span], lower if number & span else upper)
            for number in range(BLOCK)
        ]
    for number, vector in enumerate(rows):
        builder.store(vector, row(to, to_stride, number), align=4)
