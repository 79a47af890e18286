"""The vector type of the kernels: a tile of ROWS x LANES floats that stays in registers.

A row is one SIMD vector of neighbouring units. The rows are independent sequences, which
hides the latency of the multiply-add. Tiles support `+`, `-` and `*` with each other.
Matrices are C-contiguous float32, and no index is checked: allocate them with `matrix`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from ff_model.arrays import Floats
from ff_model.rnn.compiled import helper

# numba compiles for this processor, unless NUMBA_CPU_FEATURES describes another.
_HOST_FEATURES = binding.get_host_cpu_features().flatten()
_FEATURES = _HOST_FEATURES if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
# `single.py` imports this module a second time, under that name.
ROWS = 1 if __name__ == "ff_model.rnn.single.vector" else 8
_PADDED_ROWS = 8

Tile = Any
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_TILE = ir.ArrayType(_VECTOR, ROWS)
_MATRIX = types.float32[:, ::1]


class _TileType(types.Type):
    pass


@register_model(_TileType)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _TILE)


_tile = _TileType(f"Tile{ROWS}")


def round_up(count: int, multiple: int) -> int:
    """The least multiple that is at least `count`."""
    return -(-count // multiple) * multiple


def matrix(rows: int, columns: int) -> Floats:
    """Zeros, padded to whole tiles and aligned to cache lines."""
    shape = (round_up(rows, _PADDED_ROWS), round_up(columns, LANES))
    spare = np.zeros(shape[0] * shape[1] + 16, np.float32)
    first = -spare.ctypes.data % 64 // 4
    return spare[first : first + shape[0] * shape[1]].reshape(shape)


def _join(builder: Any, vectors: list[Any]) -> Any:
    return cgutils.pack_array(builder, vectors)


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _addresses(context: Any, builder: Any, place: Any, down: int, right: int) -> list[Any]:
    """The addresses of matrix[row + i * down, column + i * right] for each row i of a tile."""
    array, row, column = context.make_array(_MATRIX)(context, builder, place[0]), place[1], place[2]
    width = builder.extract_value(array.shape, 1)
    corner = builder.gep(array.data, [builder.add(builder.mul(row, width), column)])
    stride = width if down else width.type(right)
    return [builder.gep(corner, [builder.mul(stride, stride.type(i))]) for i in range(ROWS)]


def _loader(down: int, right: int, whole_vectors: bool) -> Callable[[Floats, int, int], Tile]:
    def generate(context: Any, builder: Any, _: Any, place: Any) -> Any:
        starts = _addresses(context, builder, place, down, right)
        if whole_vectors:
            pointers = [builder.bitcast(start, _VECTOR.as_pointer()) for start in starts]
            return _join(builder, [builder.load(pointer, align=4) for pointer in pointers])
        return _join(builder, [_splat(builder, builder.load(start)) for start in starts])

    return intrinsic(lambda _, m, row, column: (_tile(_MATRIX, types.intp, types.intp), generate))


load = _loader(1, 0, True)
"""tile[i, j] = matrix[row + i, column + j]"""
repeat_row = _loader(0, 0, True)
"""tile[i, j] = matrix[row, column + j]"""
repeat_column = _loader(1, 0, False)
"""tile[i, j] = matrix[row + i, column]"""
repeat_row_as_column = _loader(0, 1, False)
"""tile[i, j] = matrix[row, column + i]"""


def storer(rows: int) -> Callable[[Floats, int, int, Tile], None]:
    """An operation that stores the first `rows` rows of a tile."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        for i, start in enumerate(_addresses(context, builder, arguments, 1, 0)[:rows]):
            pointer = builder.bitcast(start, _VECTOR.as_pointer())
            builder.store(builder.extract_value(arguments[3], i), pointer, align=4)

    signature = types.void(_MATRIX, types.intp, types.intp, _tile)
    return intrinsic(lambda _, m, row, column, tile: (signature, generate))


store = storer(ROWS)
"""matrix[row + i, column + j] = tile[i, j]"""
store_row = storer(1)
"""matrix[row, column + j] = tile[0, j]"""


def _full(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
    return _join(builder, [_splat(builder, arguments[0])] * ROWS)


full = intrinsic(lambda _, value: (_tile(types.float32), _full))
"""tile[i, j] = value"""


def _elementwise(instruction: Callable[[Any, Any, Any], Any]) -> Callable[[Tile, Tile], Tile]:
    def generate(context: Any, builder: Any, _: Any, tiles: Any) -> Any:
        left, right = (cgutils.unpack_tuple(builder, tile) for tile in tiles)
        return _join(
            builder, [instruction(builder, a, b) for a, b in zip(left, right, strict=True)]
        )

    return intrinsic(lambda _, a, b: (_tile(_tile, _tile), generate))


def _define(symbol: Any, instruction: str) -> None:
    flags = ["contract", "reassoc"]  # fuse into multiply-adds, and split long sums
    operation = _elementwise(lambda ir, a, b: getattr(ir, instruction)(a, b, flags=flags))

    @overload(symbol, jit_options={"forceinline": True})
    def _(a, b):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda a, b: operation(a, b)) if a == b == _tile else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
minimum = _elementwise(lambda ir, a, b: ir.select(ir.fcmp_ordered("<", a, b), a, b))
maximum = _elementwise(lambda ir, a, b: ir.select(ir.fcmp_ordered(">", a, b), a, b))

zero_nan = _elementwise(lambda ir, a, b: ir.select(ir.fcmp_ordered("ord", a, a), b, _VECTOR(None)))
"""The second tile, with 0 where the first is NaN."""


@helper
def tanh(x: Tile) -> Tile:
    """Lambert's continued fraction, cut after nine terms. The error is below 1e-5."""
    x = minimum(full(6.25), maximum(full(-6.25), x))
    s = x * x
    odd = (((s + full(990)) * s + full(135135)) * s + full(4729725)) * s + full(34459425)
    even = (((full(45) * s + full(13860)) * s + full(945945)) * s + full(16216200)) * s
    return x * odd / (even + full(34459425))


@helper
def add_product(total: Tile, left: Floats, row: int, right: Floats, column: int, n: int) -> Tile:
    """total + the tile of left[:, :n] @ right[:n] that starts at (row, column)."""
    if ROWS > 1:
        for k in range(n):
            total = total + repeat_column(left, row, k) * repeat_row(right, k, column)
        return total
    # With no other rows to hide the latency, four sums do. They may run into the padding.
    second = third = fourth = full(0)
    for k in range(0, n, 4):
        total = total + repeat_column(left, row, k) * repeat_row(right, k, column)
        second = second + repeat_column(left, row, k + 1) * repeat_row(right, k + 1, column)
        third = third + repeat_column(left, row, k + 2) * repeat_row(right, k + 2, column)
        fourth = fourth + repeat_column(left, row, k + 3) * repeat_row(right, k + 3, column)
    return (total + second) + (third + fourth)


@helper
def add_outer(total: Floats, left: Floats, right: Floats, first: int, rows: int, n: int) -> None:
    """total[:n] += left[first : first + rows, :n].T @ right[:rows]"""
    # Two tiles side by side share their loads, where there are registers for both.
    paired = total.shape[1] // (2 * LANES) * (2 * LANES) if LANES == 16 else 0
    for unit in range(0, n, ROWS):
        for column in range(0, paired, 2 * LANES):
            _add_outer_tiles(total, left, right, first, rows, (unit, column), True)
        for column in range(paired, total.shape[1], LANES):
            _add_outer_tiles(total, left, right, first, rows, (unit, column), False)


@helper
def _add_outer_tiles(
    total: Floats,
    left: Floats,
    right: Floats,
    first: int,
    rows: int,
    at: tuple[int, int],
    two: bool,
) -> None:
    unit, column = at
    beside = column + LANES if two else column
    tile, second = load(total, unit, column), load(total, unit, beside)
    for row in range(rows):
        sent = repeat_row_as_column(left, first + row, unit)
        tile = tile + sent * repeat_row(right, row, column)
        second = second + sent * repeat_row(right, row, beside)
    store(total, unit, column, tile)
    if two:
        store(total, unit, beside, second)


@helper
def add_rows(total: Floats, values: Floats, rows: int) -> None:
    """total[0] += values[:rows].sum(axis=0)"""
    for column in range(0, total.shape[1], LANES):
        tile = repeat_row(total, 0, column)
        for row in range(rows):
            tile = tile + repeat_row(values, row, column)
        store_row(total, 0, column, tile)
