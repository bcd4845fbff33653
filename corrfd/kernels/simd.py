"""Explicit vectors for Numba kernels, for loops that LLVM does not vectorise by itself.

Vectors of float32, int16 and int32 support `+`, `-` and `*` with each other and with numbers, and unary
minus, `abs`, `maximum`, `minimum` and the shuffles. All other operations are for float32 only. LLVM splits a
vector into whatever registers the processor has, so the code is portable.

An index counts the elements of a contiguous array as if it were flat. Nothing is bounds-checked.

The functions are Numba intrinsics, which only kernels can call. Each runs once, at compile time, with the
types of its arguments, and returns a signature and a function that generates LLVM code.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.cpython.unsafe.numbers import trailing_zeros as trailing_zeros
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
"""The number of float32 values in a vector of the usual length."""
FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
"""The instruction sets that kernels are compiled for, as LLVM names them."""
WIDE_REGISTERS = "+avx512f" in FEATURES
"""True if one register holds a whole vector."""

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FAST = ("fast",)


class Vector(types.Type):
    """The Numba type of a vector with a fixed number of lanes."""

    def __init__(self, lanes: int, dtype: Any = types.float32) -> None:
        self.lanes, self.dtype = lanes, dtype
        super().__init__(f"Vector({lanes}, {dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager[kind.dtype].get_value_type(), kind.lanes))


def pointer_to(context: Any, builder: Any, signature: Any, args: Any, lanes: int) -> Any:
    """Generate a pointer to `lanes` elements of the array `args[0]`, starting at the index `args[1]`."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    element = context.get_data_type(signature.args[0].dtype)
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(element, lanes).as_pointer())


def reorder(builder: Any, vector: Any, lanes: list[int]) -> Any:
    """Generate a vector that holds the given lanes of another one."""
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def repeat(builder: Any, number: Any, lanes: int) -> Any:
    """Generate a vector that holds the same number in every lane."""
    return reorder(
        builder, builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INT(0)), [0] * lanes
    )


def call(builder: Any, name: str, result_type: Any, *args: Any, fast: bool = False) -> Any:
    """Generate a call of the LLVM intrinsic `llvm.<name>`. With `fast`, it may assume finite numbers."""
    function_type = ir.FunctionType(result_type, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}")
    return builder.call(function, args, fastmath=_FAST if fast else ())


def join(builder: Any, parts: list[Any]) -> Any:
    """Generate one vector from a power of two of equally long ones."""
    while len(parts) > 1:
        count = 2 * parts[0].type.count
        both = ir.Constant(ir.VectorType(_INT, count), list(range(count)))
        parts = [builder.shuffle_vector(a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def split(builder: Any, vector: Any, lanes: int) -> list[Any]:
    """Generate the consecutive parts of a vector, each with this many lanes."""
    return [reorder(builder, vector, list(range(n, n + lanes))) for n in range(0, vector.type.count, lanes)]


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


@intrinsic
def load_between(_: Any, array: Any, index: Any, first: Any, last: Any) -> Any:
    """`load_between(array, index, first, last)` reads lanes `first` to `last - 1` of 16; the rest are 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = pointer_to(context, builder, signature, args, LANES)
        mask, zero = _lanes_between(builder, *args[2:]), ir.VectorType(_FLOAT, LANES)(None)
        return call(builder, f"masked.load.v{LANES}f32.p0", zero.type, pointer, _INT(4), mask, zero)

    return Vector(LANES)(array, index, types.int64, types.int64), generate


@intrinsic
def store_first(_: Any, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """`store_first(array, index, vector, count)` writes no more than the first `count` lanes of 16."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = pointer_to(context, builder, signature, args, LANES)
        mask = _lanes_between(builder, args[3].type(0), args[3])
        call(builder, f"masked.store.v{LANES}f32.p0", ir.VoidType(), args[2], pointer, _INT(4), mask)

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
    """Make an intrinsic that takes, from a vector of n lanes, the lanes that `order(n)` lists."""

    def typer(_: Any, a: Any) -> Any:
        lanes = order(a.lanes)
        return Vector(len(lanes), a.dtype)(a), lambda context, builder, signature, args: reorder(
            builder, args[0], lanes
        )

    return intrinsic(typer)


# These serve complex numbers, whose real and imaginary parts lie in neighbouring lanes.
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
            low, high = split(builder, args[0], LANES)
            return call(builder, "x86.avx512.vpermi2var.ps.512", low.type, low, numbers, high)
        if "+avx2" in FEATURES:
            return join(builder, [_pick_avx2(builder, args[0], half) for half in split(builder, numbers, 8)])
        result = args[1]
        for lane in map(_INT, range(LANES)):
            value = builder.extract_element(args[0], builder.extract_element(numbers, lane))
            result = builder.insert_element(result, value, lane)
        return result

    return lanes(values, lanes), generate


def _pick_avx2(builder: Any, values: Any, numbers: Any) -> Any:
    """AVX2 looks up eight values at a time, so look in each quarter and keep the answer of the right one."""
    result, *others = (
        call(builder, "x86.avx2.permps", v.type, v, numbers) for v in split(builder, values, 8)
    )
    for quarter, answer in enumerate(others, 1):
        reached = builder.icmp_signed(">=", numbers, repeat(builder, _INT(8 * quarter), 8))
        result = builder.select(reached, answer, result)
    return result


def _reduction(name: str, *start: Any) -> Any:
    """Make an intrinsic that reduces a vector to one number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(
            builder, f"vector.reduce.{name}.v{args[0].type.count}f32", _FLOAT, *start, *args, fast=True
        )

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
    """The signature and code generator of a lane-wise operation. A plain number stands for a vector of it.

    `on_floats` and `on_integers` generate the operation, given an LLVM builder and the vectors.
    """
    result = next(kind for kind in kinds if isinstance(kind, Vector))
    emit = on_floats if result.dtype == types.float32 else on_integers

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def as_vector(value: Any, kind: Any) -> Any:
            if isinstance(kind, Vector):
                return value
            return repeat(builder, context.cast(builder, value, kind, result.dtype), result.lanes)

        assert emit is not None
        return emit(builder, *map(as_vector, args, signature.args))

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
    """A generator of calls to one of LLVM's lane-wise intrinsics."""

    def emit(builder: Any, *vectors: Any) -> Any:
        kind = vectors[0].type
        full_name = f"{name}.v{kind.count}{kind.element.intrinsic_name}"
        return call(builder, full_name, kind, *vectors, *constants, fast=kind.element == _FLOAT)

    return emit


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
