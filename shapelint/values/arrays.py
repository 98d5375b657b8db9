"""Abstract arrays, their shapes, and unknown values."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from shapelint.dims.dim import SymbolicInt, create_inferred_dim
from shapelint.dims.evidence import Evidence
from shapelint.dims.poly import IntExpr, allocate_id
from shapelint.ir.nodes import FunctionDef, Node
from shapelint.values.heap import AbstractValue, Heap, HeapObject, Value
from shapelint.values.type_guards import is_tuple_of

type Dims = tuple[SymbolicInt, ...]

MAX_RANK = 64
ERROR_VALUE = "a reported error"  # as `Unknown.library`: the result of a failed operation never gains a shape
OBJECTS = "an array of objects"  # likewise, since each element has a shape of its own
OWN_TENSOR = "an object of the program's own"  # likewise, since its class has rules of its own
CONFIG_READERS = ("json.load", "yaml.load", "toml.load", "configparser.read")  # as libraries
FOREIGN_LIBRARIES = (
    "torch",
    "tensorflow",
    "keras",
    "theano",
    "scipy.sparse",
    "sympy",
    "xarray",
    "polars",
    "pandas",
    "unittest.mock",
    "mock",
    ERROR_VALUE,
    OBJECTS,
    OWN_TENSOR,
)


class UnrankedShape(AbstractValue):
    """A shape whose rank is not known yet. Arrays that share one gain their rank together."""

    __slots__ = (
        "allocation_id",
        "axes",
        "compute",
        "depth",
        "evidence",
        "indexed_axis_count",
        "max_rank",
        "may_be_single_example",
        "name",
        "root",
        "site",
    )

    def __init__(self, site: Node | None, name: str = "", max_rank: int = MAX_RANK) -> None:
        self.site, self.name, self.max_rank = site, name, max_rank
        self.allocation_id = allocate_id()
        self.axes: dict[int, SymbolicInt] = {}  # the axes that the program has read; negative from the end
        self.indexed_axis_count = 0  # how many an index such as `x[:, None, :]` has shown
        self.may_be_single_example = False  # it may be one example rather than a batch
        # A shape that depends on the unranked shape `root` is computed when `root` gains its rank.
        self.root: UnrankedShape = self
        self.compute: Callable[[], Dims | None] | None = None
        self.depth = 0
        self.evidence = Evidence.DERIVED  # for the rank, once it is bound

    def axis(self, index: int) -> SymbolicInt:
        if index not in self.axes:
            self.axes[index] = create_inferred_dim(self.site, self.name and f"{self.name}.shape[{index}]")
        return self.axes[index]

    @property
    def min_rank(self) -> int:
        return max([self.indexed_axis_count, *(index + 1 if index >= 0 else -index for index in self.axes)])


class MutableShape(UnrankedShape):
    """The shape of an array that is reshaped in place. Its dimensions are bound anew on each path."""

    __slots__ = ()

    def __init__(self, site: Node | None, allocation_id: int) -> None:
        super().__init__(site)
        self.allocation_id, self.evidence = allocation_id, Evidence.SOURCE


type Shape = Dims | UnrankedShape


class Call:
    """One link of a call chain."""

    __slots__ = ("caller", "function", "site")

    def __init__(self, function: FunctionDef, site: Node | None, caller: Call | None) -> None:
        self.function, self.site, self.caller = function, site, caller

    @property
    def outermost(self) -> Call:
        call = self
        while call.caller is not None:
            call = call.caller
        return call


class Array(AbstractValue):
    """An array or, with the shape (), any number. It also records the operation that made it."""

    __slots__ = (
        "allocation_id",
        "arguments",
        "as_size",
        "axes",
        "call",
        "classes",
        "declaration",
        "depends_on_input",
        "depends_on_matmul",
        "depends_on_random",
        "dtype_name",
        "evidence",
        "has_product_shape",
        "identity",
        "inputs",
        "is_matrix",
        "kind",
        "known_elements",
        "name",
        "op",
        "possible_views",
        "shape",
        "site",
    )

    def __init__(self, shape: Shape, kind: str = "", is_matrix: bool = False) -> None:
        self.shape = shape
        self.kind = kind  # "f", "i", "b", or "" where the element type is not known
        self.dtype_name: str | None = None  # what its `dtype` argument named; see `ops.dtypes`
        self.is_matrix = is_matrix
        self.evidence = Evidence.SOURCE  # the weakest behind its rank; see `ShapeContext.get_evidence`
        self.allocation_id = allocate_id()
        self.identity: int | None = self.allocation_id  # what `is` compares; None after a join
        self.name = ""  # the first variable that held it
        self.op = ""  # NumPy's name for the operation, such as "matmul" or "add"
        self.inputs: tuple[Array, ...] = ()
        self.arguments: tuple[Value, ...] = ()
        self.axes: tuple[int, ...] = ()  # those that a reduction removed, or a transpose's order
        self.site: Node | None = None
        self.call: Call | None = None
        self.declaration: Node | None = None  # the shape annotation that gave it its shape
        self.has_product_shape = False  # it is a matrix product, or an elementwise function of one
        self.depends_on_matmul = False  # it was computed from a matrix product in any way
        self.depends_on_input = True  # False if it was computed from allocations and scalars alone
        self.depends_on_random = False  # it was computed from a sample of a continuous distribution
        # The tuple or Range that a flat array of ints holds, or the Ratio that a float scalar equals.
        self.known_elements: tuple[SymbolicInt, ...] | Ratio | None = None
        self.possible_views: list[Array] | None = None  # arrays whose elements change with its own
        self.classes: SymbolicInt | None = None  # for labels: the values run from 0 to this, less one
        self.as_size: SymbolicInt | None = None  # a number that has been used as a size

    def __copy__(self) -> Array:
        duplicate = Array.__new__(Array)
        for name, value in zip(Array.__slots__, _array_fields(self), strict=True):
            setattr(duplicate, name, value)
        return duplicate

    @property
    def is_initial_value(self) -> bool:
        """Whether it depends on no input and on no matrix product."""
        return not (self.depends_on_input or self.depends_on_matmul)

    @property
    def has_known_elements(self) -> bool:
        """Whether a store into it may change `known_elements`, its own or those of a view."""
        return self.known_elements is not None or self.possible_views is not None

    def invalidate_elements(self) -> None:
        pending = [self]
        while pending:
            array = pending.pop()
            pending += array.possible_views or ()
            array.known_elements = array.possible_views = None

    @property
    def may_be_object(self) -> bool:
        """An element of an array of unknown type may be a string, or an array itself."""
        return self.shape == () and not self.kind and not self.depends_on_matmul


_array_fields = attrgetter(*Array.__slots__)


class Unknown(AbstractValue):
    """A value of unknown type. It caches its attributes and items, and gains a shape or a size from use."""

    __slots__ = (
        "alternatives",
        "as_array",
        "as_size",
        "formula",
        "key",
        "library",
        "may_alias",
        "name",
        "parent",
        "parts",
        "reason",
        "site",
    )

    def __init__(self, site: Node | None = None, reason: str = "", library: str = "", name: str = "") -> None:
        self.site, self.reason, self.name = site, reason, name
        self.library = library  # the dotted name of the outside function that it came from
        self.parent: Unknown | None = None
        self.key: object = None  # what it was taken from `parent` by; None for any item
        self.parts: dict[object, Value] | None = None
        self.as_array: Array | None = None
        self.as_size: SymbolicInt | None = None
        self.formula: tuple[str, Value, Value] | None = None  # arithmetic on sizes or on arrays
        self.may_alias: tuple[HeapObject, ...] = ()  # the containers and objects that it may be
        self.alternatives: tuple[Value, ...] = ()  # all that it may be, if those are functions or objects

    def part(self, key: object, name: str = "") -> Value:
        """Return the attribute or item `key`: the same value each time, unless `key` is None."""
        if self.parts is not None and key in self.parts:
            return self.parts[key]
        part = Unknown(self.site, self.reason, self.library, name)
        part.parent, part.key = self, key
        if key is not None:
            self.parts = self.parts or {}
            self.parts[key] = part
        return part

    def create_sibling(self) -> Unknown:
        """Return a value of the same origin that has no inferred shape, size or parts."""
        other = Unknown(self.site, self.reason, self.library)
        other.parent, other.may_alias, other.alternatives = self.parent, self.may_alias, self.alternatives
        return other

    def create_copy(self) -> Unknown:
        """Return a value that has this one's shape, once that is known."""
        duplicate = self.create_sibling()
        duplicate.formula, duplicate.alternatives = ("+", self, SymbolicInt(0)), ()
        return duplicate

    @property
    def is_foreign(self) -> bool:
        """Whether it comes from a library whose arrays do not follow NumPy's shape rules."""
        return self.library.startswith(FOREIGN_LIBRARIES)

    @property
    def is_config(self) -> bool:
        """Whether it comes from a config file that could not be read."""
        return self.library in CONFIG_READERS

    @property
    def origin(self) -> Unknown:
        value = self
        while value.parent is not None:
            value = value.parent
        return value


class UnrankedShapeValue(AbstractValue):
    """The `.shape` of an array whose rank is not known."""

    __slots__ = ("array",)

    def __init__(self, array: Array) -> None:
        self.array = array


@dataclass(slots=True, eq=False)
class Ratio:
    """The value of a float that is the quotient of two sizes, kept so that `int()` can floor it."""

    top: IntExpr
    bottom: IntExpr


ANY_LABEL = None  # in `PandasValue.nested_labels`, a column whose label is unknown


@dataclass(slots=True, frozen=True)
class ColumnLabels(AbstractValue):
    """The distinct labels of a frame's columns, in order, as read from the file at `data_path`."""

    names: tuple[str | int, ...]
    data_path: str


@dataclass(slots=True, frozen=True)
class _NestedLabels(AbstractValue):
    """The heap representation of `PandasValue.nested_labels`."""

    labels: frozenset[object]


class PandasValue(AbstractValue):
    """A pandas frame or series. It has a shape, but it aligns by label instead of broadcasting.

    Its state is on the heap, where a join may replace any part of it with an unknown value.
    """

    __slots__ = ("_rank", "_state")

    def __init__(
        self, dims: Dims, labels: ColumnLabels | None = None, nested_labels: frozenset[object] = frozenset()
    ) -> None:
        self._rank, self._state = len(dims), HeapObject()
        self._state.update({"dims": dims, "labels": labels, "nested_labels": _NestedLabels(nested_labels)})

    @property
    def dims(self) -> Dims:
        dims = self._state["dims"]
        if is_tuple_of(dims, SymbolicInt):
            return dims
        return tuple(create_inferred_dim() for _ in range(self._rank))

    @property
    def labels(self) -> ColumnLabels | None:
        labels = self._state["labels"]
        return labels if isinstance(labels, ColumnLabels) else None

    @property
    def nested_labels(self) -> frozenset[object]:
        """The labels of the columns whose cells may be arrays."""
        nested = self._state["nested_labels"]
        return nested.labels if isinstance(nested, _NestedLabels) else frozenset([ANY_LABEL])

    def with_row_count(self, row_count: SymbolicInt) -> PandasValue:
        return PandasValue((row_count, *self.dims[1:]), self.labels, self.nested_labels)

    def replace(self, heap: Heap, other: PandasValue) -> None:
        """Change this value in place to `other`, which has the same rank."""
        for key, value in other._state.items():
            if value != self._state[key]:
                heap.write(self._state, key, value)


def create_scalar(kind: str = "f") -> Array:
    return Array((), kind)


def create_bool(truth_value: bool | None) -> Value:
    """Return `truth_value`, or a bool scalar of unknown value if it is None."""
    return create_scalar("b") if truth_value is None else truth_value


def strip_transposes(array: Array) -> tuple[Array, bool]:
    """Return the array behind any transposes and copies, and whether `array` is its transpose."""
    is_transposed = False
    while array.inputs and array.op in ("transpose", "T", "copy"):
        array, is_transposed = array.inputs[0], is_transposed != (array.op != "copy")
    return array, is_transposed
