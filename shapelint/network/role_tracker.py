"""Assigns roles to sizes while a program is interpreted: layer widths and example counts.

Two unknown sizes can only be called independent by their roles, and an operation that forces them equal
has to be rejected before it binds one to the other. So this much cannot wait for the finished event log.
"""

from collections.abc import Sequence
from contextlib import suppress

from shapelint.dims.dim import ONE
from shapelint.dims.poly import IntExpr, Kind, get_single_symbol, get_symbols
from shapelint.network.checkpoints import holds_parameters, is_read_from_file
from shapelint.network.graph import RESHAPES
from shapelint.network.parameters import (
    CONSTANT_SCORE,
    MIN_WEIGHT_SCORE,
    Parameters,
    has_weight_name,
)
from shapelint.ops.coerce import PARAMETER, to_array
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Array, Dims, Unknown, UnrankedShape, strip_transposes
from shapelint.values.heap import Value
from shapelint.values.role_hooks import RoleHooks


class RoleTracker(RoleHooks):
    def __init__(self, cx: ShapeContext) -> None:
        self._cx = cx
        self._parameters = Parameters(cx.shape)
        self._declared_weights: set[int] = set()  # allocation IDs of arguments that are the `W` of a layer
        self._sample_data: set[int] = set()  # likewise, of allocations that were multiplied by weights

    def record_product(self, left: Array, right: Array) -> None:
        cx, parameters = self._cx, self._parameters
        self._record_vector_length(cx.dims(left), cx.dims(right))
        left_score, right_score = self._score_operand(left, right, -1), self._score_operand(right, left, 0)
        if max(left_score, right_score) < MIN_WEIGHT_SCORE:
            return
        is_left = left_score > right_score
        weight, data = (left, right) if is_left else (right, left)
        if not self.is_parameter(weight):
            return  # the axes of weights that nothing is known of may well be meant to be equal
        left_dims, right_dims = cx.dims(left), cx.dims(right)
        contracted = left_dims[-1], right_dims[max(len(right_dims) - 2, 0)]
        parameters.register(weight)
        self._record_weight_axes(cx.dims(weight))
        if left_score == right_score:
            parameters.register(data)
            self._record_weight_axes(cx.dims(data))
        elif parameters.rate_initializer(data):
            self._sample_data.add(strip_transposes(data)[0].allocation_id)
        if left_score == right_score or parameters.rate_initializer(data) >= MIN_WEIGHT_SCORE:
            cx.constraints.widths.update(dim.size for dim in contracted)
            return
        cx.constraints.widths.update(dim.size for dim in cx.dims(weight))
        self._record_example_axes(data, is_left)
        # Transposed weights that meet an activation are the backward pass, which contracts the output width.
        is_backward = weight.op == "transpose" and data.depends_on_matmul
        fan_in = contracted[not is_left]
        # An input with one feature is plausible, unless the fan-in is the size of another of its axes.
        has_one_feature = cx.is_one(contracted[is_left]) and not self._has_axis_of_size(data, fan_in.size)
        if len(cx.dims(weight)) == 2 and not (is_backward or has_one_feature or cx.is_one(fan_in)):
            cx.constraints.fan_ins.add(fan_in.size)

    def _has_axis_of_size(self, data: Array, size: IntExpr) -> bool:
        """Return whether `data`, or an array that it was reshaped or indexed from, has an axis of `size`."""
        while True:
            shape = self._cx.shape(data)
            dims = shape.axes.values() if isinstance(shape, UnrankedShape) else shape
            if any(self._cx.constraints.equal(dim.size, size) for dim in dims):
                return True
            if data.op not in RESHAPES or not data.inputs:
                return False
            data = data.inputs[0]

    def record_sample(self, sample: Array) -> None:
        dims = sample.shape
        if isinstance(dims, tuple) and len(dims) == 2 and all(_is_chosen(dim.size) for dim in dims):
            self._cx.constraints.weight_axes.add((dims[0].size, dims[1].size))

    def _record_vector_length(self, left: Dims, right: Dims) -> None:
        """Record the layer width `n` of a product `(n, 1) @ (n, 1)` or `(1, n) @ (1, n)`."""
        cx = self._cx
        if len(left) != 2 or len(right) != 2 or cx.is_one(left[0]) == cx.is_one(left[1]):
            return
        axis = int(cx.is_one(left[0]))
        length = left[axis].size
        is_same_shape = cx.is_one(right[1 - axis]) and cx.constraints.equal(length, right[axis].size)
        if is_same_shape and cx.constraints.is_width(length):
            cx.constraints.vector_lengths.add(length)

    def _score_operand(self, operand: Array, other: Array, axis: int) -> int:
        """Return the score of `operand` as the weights of its product with `other` over `axis`."""
        parameters = self._parameters
        if strip_transposes(operand)[0].allocation_id in self._sample_data:
            return 0
        score = parameters.rate_operand(operand)
        if score != CONSTANT_SCORE or parameters.rate_initializer(operand) != CONSTANT_SCORE:
            return score
        # A constant array may also be a recurrent state, or a row of ones that sums `other`.
        dims = self._cx.dims(operand)
        if len(dims) != 2 or dims[0].size == dims[1].size:
            return score
        if any(map(self._cx.is_one, dims)):
            # A state is transposed only for an outer product, so `w.T @ X` starts from zero weights.
            is_transposed = operand.op == "transpose" and strip_transposes(operand)[0].op == "zeros"
            return score + (is_transposed and not self._cx.is_one(dims[axis]))
        has_listed_sizes = dims[0].site is not None and dims[0].site is dims[1].site
        is_weights = parameters.is_registered(operand) or parameters.is_activation(other)
        return score + (is_weights or (has_listed_sizes and all(map(_is_chosen, (d.size for d in dims)))))

    def _record_weight_axes(self, dims: Dims) -> None:
        if any(s.kind is Kind.INFERRED and not s.name for dim in dims for s in get_symbols(dim.size)):
            return  # a size from unknown code may well equal the other
        if len(dims) == 2 and dims[0].size != dims[1].size and dims[0].site is not dims[1].site:
            self._cx.constraints.weight_axes.add((dims[0].size, dims[1].size))

    def _record_example_axes(self, data: Array, is_right_operand: bool) -> None:
        """Record that the axes of `data` which the product does not contract count examples."""
        constraints, dims = self._cx.constraints, self._cx.dims(data)
        if len(dims) < 2:
            return
        is_matrix, is_square = len(dims) == 2, len({dim.size for dim in dims}) < len(dims)
        for dim in dims[:-2] + dims[-1:] if is_right_operand else dims[:-1]:
            size = constraints.nominal_value(dim.size)
            if isinstance(size, int):
                if size > 1 and is_matrix:
                    constraints.batch_sizes.add(size)
                continue
            if constraints.is_width(size):
                continue
            if is_matrix and not data.depends_on_matmul and _is_computed_count(size):
                constraints.example_counts.add(size)
            symbol = size.single_symbol
            # An unnamed size of an activation was lost by the analysis, and could be any.
            if symbol is None or is_square or (data.depends_on_matmul and not symbol.name):
                continue
            if symbol.kind in (Kind.INFERRED, Kind.CHOSEN):
                constraints.examples.add(symbol)

    def is_parameter(self, array: Array) -> bool:
        initializer = self._parameters.get_initializer(array)
        return initializer.is_initial_value or initializer.allocation_id in self._declared_weights

    def is_weight_matrix(self, array: Array) -> bool:
        return strip_transposes(array)[0].name.startswith("W")

    def prepare_affine_product(self, operands: Sequence[Value]) -> None:
        """Assume that the unknown operands of `W @ X + b` are matrices. Names tell which is `W`."""
        arrays = [to_array(self._cx, operand) for operand in operands]
        named = [array for array in arrays if has_weight_name(strip_transposes(array)[0])]
        if len(named) > 1 or any(map(self.is_parameter, arrays)):
            return
        if not named and not all(map(self._is_unranked_argument, arrays)):
            return
        weight = named[0] if named else arrays[1]
        base = strip_transposes(weight)[0]
        if base.op in ("load", "declared"):
            with suppress(UndecidedError):
                dims = self._cx.assume_rank(weight, (2,) if self.is_weight_matrix(base) else (2, 1))
                if named and len(dims) == 2:
                    self._declared_weights.add(base.allocation_id)

    def _is_unranked_argument(self, array: Array) -> bool:
        source = strip_transposes(array)[0].arguments[:1]
        is_argument = any(isinstance(value, Unknown) and value.reason == PARAMETER for value in source)
        return is_argument and isinstance(self._cx.shape(array), UnrankedShape)

    def prepare_affine_term(self, product: Value, term: Value) -> None:
        """Assume that the unknown `b` of `W @ X + b` has one entry for each unit."""
        cx = self._cx
        if not (isinstance(product, Array) and product.op == "matmul" and isinstance(term, Unknown)):
            return
        dims, shape = cx.shape(product), cx.shape(to_array(cx, term))
        is_left, is_right = map(self._parameters.is_registered, _strip_all(product.inputs))
        if is_left == is_right or term.formula or isinstance(dims, UnrankedShape) or not dims:
            return
        if isinstance(shape, UnrankedShape) and not shape.axes and shape.root is shape:
            is_column = is_left and len(dims) == 2
            forms: list[Dims] = [(dims[0], ONE), ()] if is_column else [dims[-1:], (ONE, dims[-1]), ()]
            cx.heap.write(cx.bindings, shape, forms[cx.choose_assumption(term.site, len(forms))])

    def is_checkpoint_of(self, loaded: Value, initialized: Value) -> bool:
        return is_read_from_file(loaded) and holds_parameters(initialized, self._parameters)


def _strip_all(operands: Sequence[Array]) -> list[Array]:
    return [strip_transposes(operand)[0] for operand in operands]


def _is_chosen(size: IntExpr) -> bool:
    symbol = get_single_symbol(size)
    return symbol is not None and symbol.kind is Kind.CHOSEN


def _is_computed_count(size: IntExpr) -> bool:
    """Return whether `size` is a data length minus a split, a sum of lengths, or a length from a loop."""
    if isinstance(size, int):
        return False
    if size.single_symbol:
        return size.single_symbol.kind is Kind.VARYING
    terms = [(monomial, count) for monomial, count in size.terms.items() if monomial]
    return all(count == 1 and [s.kind for s in monomial] == [Kind.INFERRED] for monomial, count in terms)
