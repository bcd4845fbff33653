"""Sums of products of 8-bit numbers for Numba kernels, in the fastest form that the processor has.

Values run from 0 to 255, and weights from -127 to 127. A 32-bit lane holds `GROUP` of either: four bytes with
VNNI, two 16-bit integers with AVX2, and otherwise one float. All three forms give the same sums while those
stay below 2**24. Vectors of weights and of sums have the type float32, but only this module may read them.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from corrfd.kernels.simd import FEATURES, call, join, pointer_to, repeat, split

_INT = ir.IntType(32)

# The array types of values and weights, the x86 instruction, and the lanes in its register.
VALUE: type[np.number[Any]]
WEIGHT: type[np.number[Any]]
if "+avx512vnni" in FEATURES:
    VALUE, WEIGHT, _INSTRUCTION, _REGISTER = np.uint8, np.int8, "avx512.vpdpbusd.512", 16
elif "+avxvnni" in FEATURES:
    VALUE, WEIGHT, _INSTRUCTION, _REGISTER = np.uint8, np.int8, "avx512.vpdpbusd.256", 8
elif "+avx512bw" in FEATURES:
    VALUE, WEIGHT, _INSTRUCTION, _REGISTER = np.int16, np.int16, "avx512.pmaddw.d.512", 16
elif "+avx2" in FEATURES:
    VALUE, WEIGHT, _INSTRUCTION, _REGISTER = np.int16, np.int16, "avx2.pmadd.wd", 8
else:
    VALUE, WEIGHT, _INSTRUCTION, _REGISTER = np.float32, np.float32, "", 0
GROUP = 4 // np.dtype(VALUE).itemsize


def pack_weights(weights: np.ndarray) -> np.ndarray:
    """Pack (..., taps, lanes) whole numbers as (..., taps // GROUP, lanes), to be read with `simd.load`."""
    *rest, taps, lanes = weights.shape
    grouped = weights.reshape(*rest, taps // GROUP, GROUP, lanes).swapaxes(-1, -2)
    return np.ascontiguousarray(grouped, WEIGHT).view(np.float32)[..., 0]


def pack_sums(sums: np.ndarray) -> np.ndarray:
    """Pack whole numbers for `add_products` to start from, to be read with `simd.load`."""
    return sums.astype(np.int32 if GROUP > 1 else np.float32).view(np.float32)


@intrinsic
def add_products(_: Any, sums: Any, weights: Any, array: Any, index: Any) -> Any:
    """Add to each lane of `sums` the dot product of its weights with the `GROUP` values at `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, factors = args[:2]
        pointer = pointer_to(context, builder, signature.replace(args=signature.args[2:]), args[2:], GROUP)
        group = builder.bitcast(builder.load(pointer, align=1), total.type.element)
        if GROUP == 1:
            product = builder.fmul(factors, repeat(builder, group, sums.lanes), flags=("fast",))
            return builder.fadd(total, product, flags=("fast",))
        values = repeat(builder, builder.bitcast(group, _INT), _REGISTER)
        total, factors = (builder.bitcast(v, ir.VectorType(_INT, sums.lanes)) for v in (total, factors))
        registers = zip(split(builder, total, _REGISTER), split(builder, factors, _REGISTER), strict=True)
        parts = [_add_register(builder, before, values, factor) for before, factor in registers]
        return builder.bitcast(join(builder, parts), args[0].type)

    return sums(sums, weights, array, index), generate


def _add_register(builder: Any, sums: Any, values: Any, weights: Any) -> Any:
    """Generate the products for one register. Only the VNNI instruction adds them to the sums itself."""
    narrow = ir.VectorType(ir.IntType(32 // GROUP), _REGISTER * GROUP)
    args = [sums] * (GROUP == 4) + [builder.bitcast(values, narrow), builder.bitcast(weights, narrow)]
    result = call(builder, f"x86.{_INSTRUCTION}", sums.type, *args)
    return result if GROUP == 4 else builder.add(sums, result)


@intrinsic
def to_floats(_: Any, sums: Any) -> Any:
    """Convert the sums of `add_products` to an ordinary vector."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if GROUP == 1:
            return args[0]
        return builder.sitofp(builder.bitcast(args[0], ir.VectorType(_INT, sums.lanes)), args[0].type)

    return sums(sums), generate
