"""A Numba type for eight numbers that move together, one for each of eight units.

All units share one sparse design, so a kernel walks it once and does each step for eight of them
in vector registers. Numba does not vectorise across such an irregular walk by itself; with this
type the kernels read like the scalar formulas. An array of lanes is C-contiguous, float32 or
float64, and has a last axis of `LANES`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8

_BITS = ir.VectorType(ir.IntType(64), LANES)
_MANTISSA_BITS = 52
_ROUNDER = 1.5 * 2.0**_MANTISSA_BITS
_LOG_2 = math.log(2)
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12))
_ATANH_SERIES = tuple(2 / power for power in range(15, 0, -2))


class LanesType(types.Type):
    """Numba's type for a vector of LANES floats."""

    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES)
        super().__init__(manager, lanes, vector)


def _convert(context: Any, builder: Any, value: Any, kind: Any, lanes: LanesType) -> Any:
    """`value` as `lanes`: a number is repeated, and lanes change their precision."""
    vector = context.get_value_type(lanes)
    if kind == lanes:
        return value
    if isinstance(kind, LanesType):
        return (builder.fpext if lanes.dtype == types.float64 else builder.fptrunc)(value, vector)
    scalar = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(vector(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index_kind = signature.args[:2]
    array = context.make_array(kind)(context, builder, arguments[0])
    if isinstance(index_kind, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, arguments[1]), index_kind, strict=True))
    else:
        parts = [(arguments[1], index_kind)]
    index = [context.cast(builder, value, part, types.intp) for value, part in parts]
    row = index[0]
    for length, position in zip(
        cgutils.unpack_tuple(builder, array.shape)[1:-1], index[1:], strict=True
    ):
        row = builder.add(builder.mul(row, length), position)
    first = builder.gep(array.data, [builder.mul(row, row.type(LANES))])
    return builder.bitcast(first, context.get_value_type(LanesType(kind.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, in the array's precision."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (LanesType(array.dtype)(array, index), build) if array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array[index] = value`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = _convert(context, builder, arguments[2], value, LanesType(array.dtype))
        builder.store(lanes, _address(context, builder, signature, arguments), align=4)

    return (types.void(array, index, value), build) if array.layout == "C" else None


def _in_precision(dtype: types.Float) -> Any:
    @intrinsic
    def cast(_: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _convert(context, builder, arguments[0], value, signature.return_type)

        return LanesType(dtype)(value), build

    return cast


double = _in_precision(types.float64)
single = _in_precision(types.float32)


def _widest(kinds: tuple[Any, ...]) -> LanesType:
    return LanesType(max(kind.dtype for kind in kinds if isinstance(kind, LanesType)))


def _operands(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    return [
        _convert(context, builder, value, kind, signature.return_type)
        for value, kind in zip(arguments, signature.args, strict=True)
    ]


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = _operands(context, builder, signature, arguments)
            return getattr(builder, instruction)(*operands, flags=["contract"])

        return _widest((left, right))(left, right), build

    def choose(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        # Numba wants this signature, annotations included, to equal the lambda's.
        if isinstance(left, LanesType) or isinstance(right, LanesType):
            return lambda left, right: apply(left, right)
        return None

    for function in operators:
        overload(function)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)


@intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left < right else otherwise`, lane by lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, c, d = _operands(context, builder, signature, arguments)
        return builder.select(builder.fcmp_ordered("<", a, b), c, d)

    return _widest((left, right, then, otherwise))(left, right, then, otherwise), build


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    """The square root of each lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [arguments[0].type])
        name = f"llvm.sqrt.v{LANES}f{value.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return value(value), build


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for `array[index]` to be brought into the cache. Any index is harmless."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        place = builder.gep(data, [context.cast(builder, arguments[1], index, types.intp)])
        address, flag = builder.bitcast(place, cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, flag(0), flag(3), flag(1)])

    return types.void(array, index), build


def _shifting(instruction: str) -> Any:
    """Move the bits of float64 lanes between the mantissa's low end and the exponent."""

    @intrinsic
    def shift(_: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            bits = builder.bitcast(arguments[0], _BITS)
            moved = getattr(builder, instruction)(bits, _BITS([_MANTISSA_BITS] * LANES))
            if instruction == "lshr":
                return builder.sitofp(
                    builder.trunc(moved, ir.VectorType(ir.IntType(32), LANES)), arguments[0].type
                )
            return builder.bitcast(moved, arguments[0].type)

        return LanesType(types.float64)(value), build

    return shift


_into_exponent = _shifting("shl")
_biased_exponent = _shifting("lshr")


@njit(inline="always")
def add(array: Any, index: Any, value: Any) -> None:
    """`array[index] += value`."""
    store(array, index, load(array, index) + value)


@njit(inline="always")
def _power_of_two(whole: Any) -> Any:
    return _into_exponent(whole + (_ROUNDER + 1023))


@njit(inline="always")
def _cubic(x: Any, square: Any, first: int) -> Any:
    low = x * _EXP_SERIES[first + 1] + _EXP_SERIES[first]
    return low + square * (x * _EXP_SERIES[first + 3] + _EXP_SERIES[first + 2])


@njit(inline="always")
def exp(x: Any) -> Any:
    """exp of float64 lanes with |x| < 700, to a relative 1e-13."""
    whole = (x * (1 / _LOG_2) + _ROUNDER) - _ROUNDER
    rest = x - whole * _LOG_2
    # Four terms at a time, since one chain of twelve would leave the processor waiting.
    square = rest * rest
    low, middle, high = _cubic(rest, square, 0), _cubic(rest, square, 4), _cubic(rest, square, 8)
    fourth = square * square
    return (low + fourth * (middle + fourth * high)) * _power_of_two(whole)


@njit(inline="always")
def log(x: Any) -> Any:
    """log of positive, normal float64 lanes, to an absolute 1e-13."""
    whole = _biased_exponent(x * math.sqrt(2)) - 1023
    rest = x * _power_of_two(0 - whole)
    ratio = (rest - 1) / (rest + 1)
    series = double(0.0)
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return series * ratio + whole * _LOG_2
