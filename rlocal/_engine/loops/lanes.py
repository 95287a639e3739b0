"""Sixteen floats that are computed as one, for loops that numba does not vectorise well.

LLVM maps them onto whatever vector registers the processor has. Each lane is rounded exactly as
a single float would be, except in `multiply_add`.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 16
_LINE = 64  # bytes that the cache fetches together


class Lanes(types.Type):
    """numba's type for a vector of single or double precision."""

    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Lanes({element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    vector = context.get_value_type(Lanes(signature.args[0].dtype))
    return builder.bitcast(builder.gep(first, [arguments[1]]), vector.as_pointer())


@intrinsic
def load(typing: Any, values: Any, start: Any) -> Any:
    """``values[start : start + WIDTH]``, which must all exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return Lanes(values.dtype)(values, types.intp), generate


@intrinsic
def store(typing: Any, values: Any, start: Any, lanes: Any) -> Any:
    """Write ``values[start : start + WIDTH]``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(values, types.intp, lanes), generate


@intrinsic
def prefetch(typing: Any, values: Any) -> Any:
    """Start to bring a short array into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, whole = context.make_array(values)(context, builder, arguments[0]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, whole, whole, whole])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        first, size = builder.bitcast(array.data, cgutils.voidptr_t), array.nitems
        size = builder.mul(size, array.itemsize)
        with cgutils.for_range_slice(builder, size.type(0), size, size.type(_LINE)) as (at, _):
            builder.call(function, [builder.gep(first, [at]), whole(0), whole(3), whole(1)])

    return types.void(values), generate


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """One value in every lane."""
    return Lanes(value)(value), lambda context, builder, _, given: _spread(builder, given[0])


@intrinsic
def at_most(typing: Any, left: Any, right: Any) -> Any:
    """An integer whose bit i says whether lane i of `left` is at most that of `right`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *arguments), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), generate


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda context, builder, _, a: builder.cttz(a[0], cgutils.true_bit)


@intrinsic
def leading_zeros(typing: Any, bits: Any) -> Any:
    """How many of the highest bits are not set."""
    return bits(bits), lambda context, builder, _, a: builder.ctlz(a[0], cgutils.false_bit)


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, total: Any) -> Any:
    """``left * right + total``, as one instruction where the processor has it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[:2], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return total(left, right, total), generate


@intrinsic
def with_lane(typing: Any, lanes: Any, lane: Any, value: Any) -> Any:
    """A copy with a new value in one lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.insert_element(arguments[0], arguments[2], arguments[1])

    return lanes(lanes, lane, lanes.element), generate


@intrinsic
def inserted(typing: Any, keys: Any, labels: Any, key: Any, label: Any) -> Any:
    """Pairs that are sorted by key and then by label, with one more put in and the last dropped."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        old, new = arguments[:2], [_spread(builder, value) for value in arguments[2:]]
        up = ir.VectorType(ir.IntType(32), WIDTH)([WIDTH, *range(WIDTH - 1)])
        moved = [builder.shuffle_vector(*pair, up) for pair in zip(old, new, strict=True)]

        def precedes(other: Any) -> Any:
            is_less, is_equal = (builder.fcmp_ordered(op, new[0], other[0]) for op in ("<", "=="))
            is_earlier = builder.icmp_signed("<", new[1], other[1])
            return builder.or_(is_less, builder.and_(is_equal, is_earlier))

        changes, takes_moved = precedes(old), precedes(moved)
        pair = [
            builder.select(changes, builder.select(takes_moved, moved[i], new[i]), old[i])
            for i in (0, 1)
        ]
        return context.make_tuple(builder, signature.return_type, pair)

    return types.Tuple((keys, labels))(keys, labels, key, label), generate


def _of_each(name: str) -> Any:
    """One of LLVM's functions, on a vector or on a float."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        suffix = (
            f"v{WIDTH}{kind.element.intrinsic_name}"
            if isinstance(kind, ir.VectorType)
            else kind.intrinsic_name
        )
        signature = ir.FunctionType(kind, [kind])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"),
            arguments,
        )

    @intrinsic
    def of_each(typing: Any, values: Any) -> Any:
        return values(values), generate

    return of_each


absolute, floor, root = _of_each("fabs"), _of_each("floor"), _of_each("sqrt")


def _by_halves(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    """One float from all the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (values,), whole = arguments, ir.IntType(32)
        while half := values.type.count // 2:
            picks = (ir.VectorType(whole, half)([*range(at, at + half)]) for at in (0, half))
            values = instruction(
                builder, *(builder.shuffle_vector(values, values, p) for p in picks)
            )
        return builder.extract_element(values, whole(0))

    @intrinsic
    def by_halves(typing: Any, lanes: Any) -> Any:
        return lanes.element(lanes), generate

    return by_halves


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


total, least = _by_halves(ir.IRBuilder.fadd), _by_halves(_smaller)


@intrinsic
def where_below(typing: Any, lanes: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """`then` in lanes that are below `limit`, and `otherwise` elsewhere. Each may be a float."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        values = [value if value.type == kind else _spread(builder, value) for value in arguments]
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return lanes(lanes, limit, then, otherwise), generate


@intrinsic
def doubled(typing: Any, lanes: Any, times: Any) -> Any:
    """Each lane times 2 to the power of the integer in the lowest bits of its lane of `times`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = ir.VectorType(ir.IntType(64), WIDTH)
        bits, powers = (builder.bitcast(value, whole) for value in arguments)
        return builder.bitcast(
            builder.add(bits, builder.shl(powers, whole([52] * WIDTH))), arguments[0].type
        )

    return lanes(lanes, times), generate


def _by_lane(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation on two vectors, on a vector and a float, or on two floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        return instruction(
            builder, left, right if right.type == left.type else _spread(builder, right)
        )

    @intrinsic
    def by_lane(typing: Any, left: Any, right: Any) -> Any:
        return left(left, right), generate

    return by_lane


add = _by_lane(ir.IRBuilder.fadd)
subtract = _by_lane(ir.IRBuilder.fsub)
multiply = _by_lane(ir.IRBuilder.fmul)
divide = _by_lane(ir.IRBuilder.fdiv)
# Where `a` is NaN, these two give `b`.
smaller = _by_lane(_smaller)
larger = _by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
