"""Functions, classes, instances and modules."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import allocate_id
from shapelint.ir.nodes import Call, ClassDef, FunctionDef, Name, Node, Return
from shapelint.values.heap import ABSENT, AbstractValue, HeapObject, Value

# The sizes that shape annotations have named, each with the annotation that named it.
type NamedSizes = dict[str, tuple[SymbolicInt, Node]]


class Scope(HeapObject):
    __slots__ = ("is_class", "is_comprehension", "module", "parent")

    def __init__(self, parent: Scope | None, module: Module) -> None:
        self.allocation_id, self.may_alias, self.parent, self.module = allocate_id(), (), parent, module
        self.is_class = self.is_comprehension = False

    def find_owner(self, name: str) -> Scope:
        """Return the innermost scope from this one outwards that binds `name`, or else the global scope."""
        scope = self
        while name not in scope and scope.parent is not None:
            scope = scope.parent
        return scope


class ModuleSlice(NamedTuple):
    """Top-level statements that run together."""

    names: list[str]  # using any of them runs it
    statements: list[int]  # positions in the module's body


class Module(AbstractValue):
    """A project file, or a directory without an `__init__.py`. Its code runs when it is first used."""

    def __init__(self, path: str | None, directory: str, is_package: bool) -> None:
        self.path, self.directory, self.is_package = path, directory, is_package
        self.scope = Scope(None, self)
        self.started = False
        self.waiting: dict[str, ModuleSlice] = {}  # the slice that binds each name
        self.covered: dict[object, Value] = {}  # the values of those names before their slices run
        self.starred: list[str] = []  # the libraries from which it imported `*`
        self.uses_tensors = False  # so an unknown value with a `.shape` need not be an array


@dataclass(slots=True, eq=False)
class Imported(AbstractValue):
    """A name from another module, looked up when it is first used."""

    fetch: Callable[[], Value]
    value: Value = ABSENT
    fetching: bool = False


@dataclass(slots=True, frozen=True)
class External(AbstractValue):
    """A module, function or class from outside the project, by its dotted name."""

    name: str


@dataclass(slots=True, eq=False)
class Function(AbstractValue):
    node: FunctionDef
    scope: Scope
    defaults: dict[str, Value]
    owner: Class | None = None
    style: str = ""  # "staticmethod" or "classmethod"
    is_abstract: bool = False


@dataclass(slots=True, eq=False)
class Partial(AbstractValue):
    """A bound method, or a `functools.partial`."""

    function: Value
    args: tuple[Value, ...]
    kwargs: dict[str, Value] = field(default_factory=dict)
    binds_receiver: bool = False  # as a class attribute it is a method, as the result of `jax.vmap` is


@dataclass(slots=True, eq=False)
class NativeFunction(AbstractValue):
    """A library function that is modelled by `call(vm, args, kwargs)`. In a class it binds as a method."""

    call: Callable[..., Value]


def create_constant_function(value: Value) -> Partial:
    """Return a function without parameters that returns `value`."""
    return Partial(External("typing.cast"), (None, value))


@dataclass(slots=True, eq=False)
class Property(AbstractValue):
    getter: Value
    setter: Value = None
    is_cached: bool = False


class Class(HeapObject):
    __slots__ = (
        "bases",
        "fields",
        "has_outside_base",
        "has_pure_bases",
        "is_tuple",
        "metaclass",
        "methods",
        "mro",
        "name",
        "node",
        "outside_library",
    )

    def __init__(self, name: str, node: ClassDef | None) -> None:
        super().__init__()
        self.name, self.node = name, node
        self.bases: tuple[Value, ...] = ()
        self.mro: list[Class] = [self]
        self.methods: list[Function] = []
        self.has_outside_base = False
        self.has_pure_bases = True  # the methods that it inherits from libraries assign no attribute
        self.outside_library = ""
        self.fields: list[str] | None = None  # of a dataclass or named tuple
        self.is_tuple = False
        self.metaclass: Class | None = None


class LibraryClass(Class):
    """A modelled class of a library. `name` is its dotted name, and the program cannot change it."""

    __slots__ = ("create_payload",)

    def __init__(self, name: str, create_payload: Callable[[], Value] | None = None) -> None:
        super().__init__(name, None)
        self.create_payload = create_payload


# Entries of an Instance that are not attributes. No identifier is equal to them.
PARTIAL: Final = "<partial>"  # present if it may have attributes whose assignment was not seen
PAYLOAD: Final = "<payload>"  # the list, dict or array that an instance of a subclass of one holds


class Instance(HeapObject):
    __slots__ = ("cls", "sizes")

    def __init__(self, cls: Class, is_partial: bool = False) -> None:
        super().__init__()
        self.cls = cls
        self.sizes: NamedSizes = {}  # declared in its `__init__`
        if is_partial or cls.has_outside_base:
            self[PARTIAL] = True

    @property
    def is_partial(self) -> bool:
        return PARTIAL in self

    def get_attributes(self) -> dict[object, Value]:
        return {name: value for name, value in self.items() if name not in (PARTIAL, PAYLOAD)}


def get_payload(value: Value) -> Value:
    """Return the payload of an instance of a list, dict or array subclass, and any other `value` as it is."""
    return value.get(PAYLOAD, value) if type(value) is Instance else value


def has_identity_semantics(value: Value) -> bool:
    """Return whether `value` is one particular object that sets and dicts compare by identity."""
    if type(value) is not Instance or value.may_alias or value.cls.has_outside_base:
        return False
    if not any("__eq__" in cls or cls.fields is not None for cls in value.cls.mro):
        return True
    # A tensor class has an elementwise `__eq__`, and `def __hash__(self): return id(self)`.
    hash_method = find_class_member(value.cls.mro, "__hash__")
    match hash_method.node.body if isinstance(hash_method, Function) else []:
        case [Return(value=Call(func=Name(id="id"), args=[Name()]))]:
            return True
    return hash_method == External("builtins.object.__hash__")


@dataclass(slots=True, eq=False)
class Super(AbstractValue):
    after: Class
    receiver: Value


@dataclass(slots=True, eq=False)
class OptionalValue(AbstractValue):
    """`value` on some paths and None on others. Any use other than a test implies `value`."""

    value: Value


def get_function_key(node: Node) -> str:
    return f"{node.source.path}:{node.start}"


def find_class_member(classes: list[Class], name: str) -> Value:
    """Return the member `name` of the first of `classes` that defines it, or else ABSENT."""
    for cls in classes:
        if name in cls:
            return cls[name]
    return ABSENT
