"""Calls the functions of a synthetic entry point, with unknown values for their required parameters."""

from contextlib import suppress

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import IntExpr, Kind, Symbol
from shapelint.entry_points.conventions import Stage, get_stage, is_upstream_gradient
from shapelint.entry_points.planning import SyntheticEntryPoint, get_returned_names
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.objects.calls import SPREAD
from shapelint.interp.protocols import Keywords, call_value
from shapelint.ir import nodes
from shapelint.ops.coerce import PARAMETER
from shapelint.ops.registry import record_result
from shapelint.values.arrays import Array, Unknown
from shapelint.values.containers import Dict, List, create_exact_items
from shapelint.values.heap import ABSENT, Checkpoint, Value
from shapelint.values.objects import Class, Function, Instance, find_class_member


class SyntheticCaller:
    def __init__(self, vm: Interpreter, entry_point: SyntheticEntryPoint) -> None:
        self.vm, self.entry_point = vm, entry_point
        self.results: dict[str, Value] = {}  # what earlier functions of the entry point returned, by name
        self.output: Value = None  # of the forward pass

    def run(self) -> None:
        vm, entry_point = self.vm, self.entry_point
        definitions = dict(vm.state.definitions) if entry_point.owner else vm.state.definitions
        cls = definitions.get(entry_point.owner) if entry_point.owner else None
        instance: Value = None
        if isinstance(cls, Class):
            definitions.update({method.node: method for method in cls.methods})
            instance = self._create_instance(cls)
            if not isinstance(instance, Instance):
                return
        with vm.events.isolate_calls(keep=True):
            for node in entry_point.functions:
                function = definitions.get(node)
                if isinstance(function, Function) and node not in vm.events.called:
                    checkpoint = vm.heap.mark()
                    with suppress(PathEndedError):
                        self._call_function(function, instance)
                    if node.name.startswith("test_") and instance is not None:
                        self._restore_heap(checkpoint)  # each test gets a newly set up object

    def _restore_heap(self, checkpoint: Checkpoint) -> None:
        """Undo the writes since `checkpoint`, except for size constraints, which the rules still read."""
        vm = self.vm
        for cell, key, old, _ in vm.heap.changes(checkpoint).values():
            if cell is not vm.bindings:
                vm.heap.write(cell, key, old)

    def _create_instance(self, cls: Class) -> Value:
        constructor = find_class_member(cls.mro, "__init__")
        self.vm.site = cls.node
        if isinstance(constructor, Function):
            args, kwargs = self._create_arguments(constructor, receiver_count=1)
        else:
            required = [name for name in cls.fields or () if find_class_member(cls.mro, name) is ABSENT]
            args, kwargs = [], {name: Unknown(cls.node, PARAMETER, name=name) for name in required}
        try:
            return call_value(self.vm, cls, args, kwargs)
        except PathEndedError:
            return None

    def _call_function(self, function: Function, instance: Value) -> None:
        node = function.node
        receivers: list[Value] = []
        if isinstance(instance, Instance) and function.style != "staticmethod":
            receivers = [instance.cls if function.style else instance]
        args, kwargs = self._create_arguments(function, len(receivers))
        self.vm.site, assignment_count = node, len(self.vm.events.assignments)
        result = call_value(self.vm, function, receivers + args, kwargs)
        values = result if type(result) is tuple else (result,)
        names = get_returned_names(node)
        # Only a container shows that the next function takes this very result, and not a namesake.
        if len(names) == len(values) and any(isinstance(value, (Dict, List, tuple)) for value in values):
            self.results.update(zip(names, values, strict=True))
        if get_stage(node.name) is Stage.FORWARD:
            stored = [
                store.value
                for store in self.vm.events.assignments[assignment_count:]
                if store.owner is instance
            ]
            self.output = (
                stored[-1]
                if result is None and stored and getattr(stored[-1], "depends_on_matmul", False)
                else result
            )

    def _create_arguments(self, function: Function, receiver_count: int) -> tuple[list[Value], Keywords]:
        args: list[Value] = []
        kwargs: Keywords = {}
        for index, parameter in enumerate(function.node.parameters[receiver_count:]):
            if parameter.kind in ("*", "**"):
                kwargs |= {SPREAD: None} if parameter.kind == "*" else {}
                continue
            value = self._create_argument(function, parameter, index)
            if parameter.kind == "keyword":
                kwargs[parameter.name] = value
            else:
                args.append(value)
        return args, kwargs

    def _create_argument(self, function: Function, parameter: nodes.Parameter, index: int) -> Value:
        name, vm = parameter.name, self.vm
        if parameter in self.entry_point.size_lists:
            return _create_size_list(
                parameter, self.entry_point.size_lists[parameter], self.entry_point.depth
            )
        default = function.defaults.get(name, ABSENT)
        # None makes a constructor compute the value. It often makes a method skip part of its body.
        is_computed = default is None and (
            function.node.name == "__init__" or _replaces_none(function.node, name)
        )
        if is_computed or (default is not ABSENT and default is not None):
            return default
        if name in self.results and function.node.name != "__init__":
            return self.results[name]
        is_upstream = (
            index == 0 and get_stage(function.node.name) is Stage.BACKWARD and is_upstream_gradient(name)
        )
        if is_upstream and isinstance(self.output, Array) and vm.shape(self.output):
            vm.site = parameter
            gradient = record_result(vm, Array(self.output.shape, "f"), "upstream", (), ())
            gradient.depends_on_matmul = True
            return gradient
        return Unknown(parameter, PARAMETER, name=name)


def _replaces_none(function: nodes.FunctionDef, name: str) -> bool:
    """Return whether `function` has a statement `if name is None: name = ...`."""
    for statement in function.body:
        match statement:
            case nodes.If(
                test=nodes.Compare(left=nodes.Name(id=tested), ops=["is"], rights=[nodes.Const(value=None)]),
                body=[*_, nodes.Assign(targets=[nodes.Name(id=assigned)])],
            ) if tested == assigned == name:
                return True
    return False


def _create_size_list(parameter: nodes.Parameter, key: str, depth: int) -> List:
    """Return the sizes of `depth` layers. If `key` is set, each item is an object with its size at `key`."""
    # A list of hidden sizes alone lacks the input's and the output's.
    first, count = (1, depth - 1) if "hid" in parameter.name else (0, depth + 1)
    items: list[Value] = []
    for name in (f"n[{index}]" for index in range(first, first + count)):
        size = SymbolicInt(Symbol(Kind.CHOSEN, name, parameter, 1).size, parameter, name)
        description = Unknown(parameter, PARAMETER)
        description.parts = {key: size}
        items.append(description if key else size)
    return List(create_exact_items(items))


def find_size_list_parameters(vm: Interpreter) -> dict[nodes.Node, str]:
    """Return the parameters whose items the run used as sizes, with the key of the size in an item."""
    keys: dict[nodes.Node, set[str]] = {}
    for value in vm.size_lists:
        key = ""
        if isinstance(value.key, str) and value.parent and value.parent.key is None and value.parent.parent:
            key, value = value.key, value.parent.parent
        while value.key == "slice" and value.parent is not None:
            value = value.parent
        site = value.site if value.parent is None and value.reason == PARAMETER else None
        if isinstance(site, nodes.Parameter):
            keys.setdefault(site, set()).add(key)
    # With two keys, such as an input's and an output's size, neighbours have to agree in unknown ways.
    return {site: min(found) for site, found in keys.items() if len(found) == 1}


def has_layer_weights(vm: Interpreter, entry_point: SyntheticEntryPoint) -> bool:
    """Return whether one allocation took two entries of a size list, which it never does of a stride."""
    entries_by_site: dict[nodes.Node | None, set[IntExpr]] = {}
    for array in vm.arrays:
        if array.is_initial_value and isinstance(array.shape, tuple):
            entries = entries_by_site.setdefault(array.site, set())
            entries.update(dim.size for dim in array.shape if dim.site in entry_point.size_lists)
            if len(entries) >= 2:
                return True
    return False
