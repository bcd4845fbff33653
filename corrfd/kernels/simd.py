"""Explicit vectors for Numba kernels, where LLVM does not find the vector form of a loop itself.

A vector of float32, int16 or int32 supports + - * with its like and with numbers, unary minus, `abs`,
`maximum`, `minimum` and the shuffles. All else here is for float32. LLVM splits a vector into the
registers that the processor has, so the code is portable. Indices count the elements of a contiguous array
as if it were flat, and nothing is bounds-checked.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
WIDE_REGISTERS = "+avx512f" in FEATURES

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FAST = ("fast",)


class Vector(types.Type):
    def __init__(self, lanes: int, dtype: Any = types.float32) -> None:
        self.lanes, self.dtype = lanes, dtype
        super().__init__(f"Vector({lanes}, {dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager[kind.dtype].get_value_type(), kind.lanes))


def pointer_to(context: Any, builder: Any, signature: Any, args: Any, lanes: int) -> Any:
    """Pointer to `lanes` elements of the array in the first argument, from the index in the second."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    element = context.get_data_type(signature.args[0].dtype)
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(element, lanes).as_pointer())


def reorder(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def repeat(builder: Any, number: Any, lanes: int) -> Any:
    return reorder(
        builder, builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INT(0)), [0] * lanes
    )


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    return repeat(builder, context.cast(builder, value, kind, vector.dtype), vector.lanes)


def _call(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(kind, [arg.type for arg in args]),
        f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}",
    )
    return builder.call(function, args, fastmath=_FAST if kind.element == _FLOAT else ())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`load(array, index, lanes)`: consecutive values, with uint8 as float32. `lanes` is a constant."""
    if not (isinstance(lanes, types.IntegerLiteral) and array.layout == "C"):
        return None
    count, as_floats = lanes.literal_value, array.dtype == types.uint8

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(pointer_to(context, builder, signature, args, count), align=1)
        return builder.uitofp(values, ir.VectorType(_FLOAT, count)) if as_floats else values

    return Vector(count, types.float32 if as_floats else array.dtype)(array, index, lanes), generate


@intrinsic
def convert(_: Any, vector: Any, kind: Any) -> Any:
    """`convert(vector, np.int32)` or `np.float32`, from a vector of integers."""
    result = Vector(vector.lanes, kind.instance_type)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        instruction = builder.sitofp if result.dtype == types.float32 else builder.sext
        return instruction(args[0], context.get_value_type(result))

    return result(vector, kind), generate


@intrinsic(prefer_literal=True)
def zeros(_: Any, lanes: Any) -> Any:
    """`zeros(lanes)`, where `lanes` is a constant."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    zero = ir.Constant(ir.VectorType(_FLOAT, lanes.literal_value), None)
    return Vector(lanes.literal_value)(lanes), lambda *_: zero


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """`store(array, index, vector)`. Floats are rounded toward 0 for an array of integers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = args[2]
        if array.dtype != vector.dtype:
            whole = builder.fptosi(values, ir.VectorType(_INT, vector.lanes))
            values = builder.trunc(whole, ir.VectorType(ir.IntType(array.dtype.bitwidth), vector.lanes))
        builder.store(values, pointer_to(context, builder, signature, args, vector.lanes), align=1)

    return types.none(array, index, vector), generate


def _lanes_between(builder: Any, first: Any, last: Any) -> Any:
    """A mask of the lanes from `first` up to `last`, both 64-bit integers."""
    lanes = ir.Constant(ir.VectorType(_INT, LANES), list(range(LANES)))
    low, high = (repeat(builder, builder.trunc(bound, _INT), LANES) for bound in (first, last))
    return builder.and_(builder.icmp_signed(">=", lanes, low), builder.icmp_signed("<", lanes, high))


def _call_masked(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.masked.{name}.v{LANES}f32.p0"), args
    )


@intrinsic
def load_between(_: Any, array: Any, index: Any, first: Any, last: Any) -> Any:
    """`load_between(array, index, first, last)` reads lanes `first` to `last - 1` of 16; the rest are 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, zero = (
            pointer_to(context, builder, signature, args, LANES),
            ir.VectorType(_FLOAT, LANES)(None),
        )
        return _call_masked(
            builder, "load", zero.type, pointer, _INT(4), _lanes_between(builder, *args[2:]), zero
        )

    return Vector(LANES)(array, index, types.int64, types.int64), generate


@intrinsic
def store_first(_: Any, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """`store_first(array, index, vector, count)` writes no more than the first `count` lanes of 16."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, mask = (
            pointer_to(context, builder, signature, args, LANES),
            _lanes_between(builder, args[3].type(0), args[3]),
        )
        _call_masked(builder, "store", ir.VoidType(), args[2], pointer, _INT(4), mask)

    return types.none(array, index, vector, types.int64), generate


@intrinsic
def element(_: Any, array: Any, index: Any) -> Any:
    """`element(array, index)`: one value, without Numba's test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(
            builder.load(pointer_to(context, builder, signature, args, 1), align=1), _INT(0)
        )

    return array.dtype(array, index), generate


def _shuffle(order: Callable[[int], list[int]]) -> Any:
    def typer(_: Any, a: Any) -> Any:
        lanes = order(a.lanes)
        return Vector(len(lanes), a.dtype)(a), lambda context, builder, signature, args: reorder(
            builder, args[0], lanes
        )

    return intrinsic(typer)


# For complex numbers, whose real and imaginary parts lie in neighbouring lanes.
swap_pairs = _shuffle(lambda count: [lane ^ 1 for lane in range(count)])
even_lanes = _shuffle(lambda count: list(range(0, count, 2)))
odd_lanes = _shuffle(lambda count: list(range(1, count, 2)))


@intrinsic
def interleave(_: Any, a: Any, b: Any) -> Any:
    """A vector twice as long, with `a` in its even lanes and `b` in its odd ones."""
    lanes = [lane // 2 + lane % 2 * a.lanes for lane in range(2 * a.lanes)]
    order = ir.Constant(ir.VectorType(_INT, len(lanes)), lanes)
    return Vector(len(lanes), a.dtype)(
        a, b
    ), lambda context, builder, signature, args: builder.shuffle_vector(*args, order)


@intrinsic
def pick(_: Any, values: Any, lanes: Any) -> Any:
    """Look up 16 lane numbers, given as a vector of whole numbers, in a vector of 32 values."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        numbers = builder.fptosi(args[1], ir.VectorType(_INT, LANES))
        if WIDE_REGISTERS:
            low, high = (reorder(builder, args[0], list(range(first, first + LANES))) for first in (0, LANES))
            kind = ir.FunctionType(low.type, [low.type, numbers.type, low.type])
            permute = cgutils.get_or_insert_function(
                builder.module, kind, "llvm.x86.avx512.vpermi2var.ps.512"
            )
            return builder.call(permute, [low, numbers, high])
        result = args[1]
        for lane in map(_INT, range(LANES)):
            value = builder.extract_element(args[0], builder.extract_element(numbers, lane))
            result = builder.insert_element(result, value, lane)
        return result

    return lanes(values, lanes), generate


def _reduction(name: str, *start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [value.type for value in (*start, *args)])
        reduce = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.vector.reduce.{name}.v{args[0].type.count}f32"
        )
        return builder.call(reduce, [*start, *args], fastmath=_FAST)

    def typer(_: Any, vector: Any) -> Any:
        return types.float32(vector), generate

    return intrinsic(typer)


sum_lanes = _reduction("fadd", _FLOAT(0))
highest_lane = _reduction("fmax")


@intrinsic
def lanes_above(_: Any, a: Any, b: Any) -> Any:
    """An integer whose bit n is set where lane n of `a` is greater than that of `b`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(a.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(a, b), generate


def _operation(on_floats: Callable[..., Any], on_integers: Callable[..., Any] | None, *kinds: Any) -> Any:
    """The signature and code of an operation on vectors and numbers. Emitters take a builder and vectors."""
    result = next(kind for kind in kinds if isinstance(kind, Vector))
    emit = on_floats if result.dtype == types.float32 else on_integers

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        assert emit is not None
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, value, kind, result) for value, kind in pairs))

    return result(*kinds), generate


def _unary(on_floats: Callable[..., Any], on_integers: Callable[..., Any] | None = None) -> Any:
    def typer(_: Any, a: Any) -> Any:
        return _operation(on_floats, on_integers, a)

    return intrinsic(typer)


def _binary(on_floats: Callable[..., Any], on_integers: Callable[..., Any] | None = None) -> Any:
    def typer(_: Any, a: Any, b: Any) -> Any:
        return _operation(on_floats, on_integers, a, b)

    return intrinsic(typer)


def _calling(name: str, *constants: Any) -> Callable[..., Any]:
    return lambda builder, *vectors: _call(builder, name, *vectors, *constants)


sqrt = _unary(_calling("sqrt"))
floor = _unary(_calling("floor"))
maximum = _binary(_calling("maxnum"), _calling("smax"))
minimum = _binary(_calling("minnum"), _calling("smin"))


def _overload_unary(function: Any, operation: Any) -> None:
    overload(function)(lambda a: (lambda a: operation(a)) if isinstance(a, Vector) else None)


def _overload_binary(functions: tuple[Any, Any], on_floats: Any, on_integers: Any = None) -> None:
    operation = _binary(partial(on_floats, flags=_FAST), on_integers)
    for function in functions:
        overload(function)(
            lambda a, b: (lambda a, b: operation(a, b)) if Vector in (type(a), type(b)) else None
        )


_overload_unary(abs, _unary(_calling("fabs"), _calling("abs", cgutils.false_bit)))
_overload_unary(operator.neg, _unary(partial(ir.IRBuilder.fneg, flags=_FAST), ir.IRBuilder.neg))
_overload_binary((operator.add, operator.iadd), ir.IRBuilder.fadd, ir.IRBuilder.add)
_overload_binary((operator.sub, operator.isub), ir.IRBuilder.fsub, ir.IRBuilder.sub)
_overload_binary((operator.mul, operator.imul), ir.IRBuilder.fmul, ir.IRBuilder.mul)
_overload_binary((operator.truediv, operator.itruediv), ir.IRBuilder.fdiv)
