"""Finds the components of a module: the functions that a framework calls in a fixed order."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from shapelint.entry_points.conventions import (
    Stage,
    get_differentiated_words,
    get_stage,
    is_derivative_name,
    is_upstream_gradient,
    split_words,
    strip_role_words,
)
from shapelint.entry_points.summaries import Summarizer, find_array_code, get_last_name
from shapelint.interp.imports.modules import get_global_value
from shapelint.interp.interpreter import Interpreter
from shapelint.ir import nodes
from shapelint.ir.statements import walk_statements
from shapelint.limits import LIMITS
from shapelint.values.objects import Class, Function, find_class_member


class Kind(Enum):
    LAYER = auto()  # `backward` takes the gradient of the result of `forward`
    LOSS = auto()  # `forward` compares two arrays, and `backward` differentiates by one of them
    ESTIMATOR = auto()  # `forward` is `fit`, and `backward` is `predict`
    OPERATION = auto()  # `forward` takes and returns instances of `cls`, and `backward` is its method


class Component(NamedTuple):
    kind: Kind
    cls: Class | None
    forward: Function
    backward: Function | None
    setup: tuple[Function, ...] = ()  # methods that run between the constructor and `forward`

    @property
    def constructor(self) -> Function | None:
        method = None if self.cls is None else find_class_member(self.cls.mro, "__init__")
        return method if isinstance(method, Function) else None

    @property
    def inputs(self) -> list[nodes.Parameter]:
        """The parameters that take data. An estimator may be given its data in its constructor."""
        constructor = self.constructor
        return get_required_parameters(self.forward) or (
            get_required_parameters(constructor) if constructor else []
        )

    @property
    def bodies(self) -> list[nodes.FunctionDef]:
        """The functions in which the arguments of the component may be used."""
        functions = self.functions if self.cls is None else [m for cls in self.cls.mro for m in cls.methods]
        return [function.node for function in functions]

    @property
    def functions(self) -> list[Function]:
        return [f for f in (self.constructor, *self.setup, self.forward, self.backward) if f is not None]


def get_parameters(function: Function) -> list[nodes.Parameter]:
    """Return the named parameters that a caller passes: neither the receiver nor `*args` or `**kwargs`."""
    has_receiver = function.owner is not None and function.style != "staticmethod"
    return [p for p in function.node.parameters[has_receiver:] if p.kind not in ("*", "**")]


def get_required_parameters(function: Function) -> list[nodes.Parameter]:
    return [parameter for parameter in get_parameters(function) if parameter.default is None]


def find_upstream_parameter(forward: Function, backward: Function) -> nodes.Parameter | None:
    """Return the parameter of `backward` that takes the gradient of the result of `forward`."""
    shared = {parameter.name for parameter in get_parameters(forward)}
    candidates = [p for p in get_parameters(backward) if p.name not in shared]
    # Behind several other parameters, a gradient is likelier that of a recurrent state.
    candidates = candidates[:2]
    return next((p for p in candidates if is_upstream_gradient(p.name) or _names_result(p, forward)), None)


def _names_result(parameter: nodes.Parameter, forward: Function) -> bool:
    """Return whether `parameter` is named like `dcontext` and `forward` ends in `return context`."""
    last = forward.node.body[-1]
    result = get_last_name(last.value) if isinstance(last, nodes.Return) and last.value else ""
    return bool(result) and get_differentiated_words(parameter.name) == split_words(result)


def get_methods(cls: Class) -> dict[str, Function]:
    """Return the methods of `cls` by name, inherited ones included."""
    return {method.node.name: method for base in reversed(cls.mro) for method in base.methods}


def find_components(definitions: Iterable[Function | Class], summaries: Summarizer) -> Iterator[Component]:
    values = {value.node: value for value in definitions if value.node is not None}
    array_code = find_array_code(values, summaries)
    functions = [value for value in values.values() if isinstance(value, Function)]
    pairs = [pair for function in functions if (pair := _describe_function_pair(function, functions))]
    pairs = [pair for pair in pairs if any(function.node in array_code for function in pair.functions)]
    yield from pairs
    paired = {function for pair in pairs for function in pair.functions}
    for node, value in values.items():
        if isinstance(value, Class):
            if node in array_code and (component := _describe_class(value, summaries)):
                yield component
        elif value not in paired and summaries[node].unpacks_shape and _is_forward_function(value):
            yield Component(Kind.LAYER, None, value, None)


def _is_forward_function(function: Function) -> bool:
    is_forward = get_stage(function.node.name) in (Stage.FORWARD, Stage.OTHER)
    return (
        is_forward and bool(get_required_parameters(function)) and not is_derivative_name(function.node.name)
    )


def get_operands(function: Function) -> list[nodes.Parameter]:
    """Return the parameters that take tensors, the receiver included."""
    return [*function.node.parameters[: function.owner is not None], *get_required_parameters(function)]


def find_operations(
    vm: Interpreter, definitions: Iterable[Function | Class], summaries: Summarizer
) -> Iterator[list[Component]]:
    """Yield the functions that create each tensor class: one with `backward` and no forward method."""
    values = list(definitions)
    classes = [value for value in values if isinstance(value, Class)]
    called_classes = _find_called_classes(vm, values, summaries)
    for cls in {cls.node: cls for cls in (*classes, *called_classes)}.values():
        methods = list(get_methods(cls).values())
        backward = select_method(methods, Stage.BACKWARD)
        constructor = get_methods(cls).get("__init__")
        if backward is None or constructor is None or select_method(methods, Stage.FORWARD) is not None:
            continue
        if len(get_required_parameters(constructor)) != 1:
            continue
        yield [
            Component(Kind.OPERATION, cls, function, backward)
            for function in (
                *(cls.methods if any(cls is local for local in classes) else ()),
                *(value for value in values if isinstance(value, Function)),
            )
            if cls.name in summaries[function.node].called_names
            and get_stage(function.node.name) is Stage.OTHER
            and not function.style
            and 1 <= len(get_operands(function)) <= LIMITS.max_operands
        ]


def _find_called_classes(
    vm: Interpreter, definitions: list[Function | Class], summaries: Summarizer
) -> Iterator[Class]:
    """Yield the classes, imported ones included, that a function with a gradient closure instantiates."""
    for function in (value for value in definitions if isinstance(value, Function)):
        summary = summaries[function.node]
        # Resolving a name can load a module, so other functions are left out.
        if summary.has_array_operation and any(
            map(_is_gradient_closure, walk_statements(function.node.body))
        ):
            values = (get_global_value(vm, vm.main.scope, name) for name in sorted(summary.called_names))
            yield from (value for value in values if isinstance(value, Class))


def _is_gradient_closure(statement: nodes.Node) -> bool:
    return isinstance(statement, nodes.FunctionDef) and (
        get_stage(statement.name) is Stage.BACKWARD or is_derivative_name(statement.name)
    )


def select_method(methods: Iterable[Function], stage: Stage) -> Function | None:
    """Return the method of `stage` that a framework calls: a public one, with the plainest name."""
    return min(
        (method for method in methods if get_stage(method.node.name) is stage),
        key=lambda m: (m.node.name == "__call__", m.node.name.startswith("_"), len(m.node.name)),
        default=None,
    )


def _describe_class(cls: Class, summaries: Summarizer) -> Component | None:
    by_name = get_methods(cls)
    methods = list(by_name.values())
    forward, backward = select_method(methods, Stage.FORWARD), select_method(methods, Stage.BACKWARD)
    if backward is None:
        derivatives = [m for m in methods if is_derivative_name(m.node.name) and _takes_two_arrays(m)]
        backward = derivatives[0] if derivatives else None
    if forward is None and backward is not None and _takes_two_arrays(backward):
        names = [parameter.name for parameter in get_required_parameters(backward)]
        others = (m for m in methods if m is not backward and m.node.name != "__init__")
        forward = next((m for m in others if [p.name for p in get_required_parameters(m)] == names), None)
    if forward is not None and (backward is not None or forward.node.name != "__call__"):
        kind = _classify_pair(forward, backward)
    elif "fit" in by_name:
        kind, forward, backward = Kind.ESTIMATOR, by_name["fit"], by_name.get("predict")
    else:
        return None
    if _is_abstract(forward) or (kind is not Kind.ESTIMATOR and not get_required_parameters(forward)):
        return None
    # A container of layers has nothing to check but those layers, each of which is a component itself.
    passes = [method.node for method in (forward, backward) if method is not None]
    helpers = [by_name[n].node for node in passes for n in summaries[node].called_names if n in by_name]
    if (
        not any(summaries[node].has_array_operation for node in (*passes, *helpers))
        and kind is not Kind.ESTIMATOR
    ):
        return None
    setup = [m for m in methods if get_stage(m.node.name) is Stage.SETUP and m.node.name != "__init__"]
    called_names = {name for caller in (forward, *setup) for name in summaries[caller.node].called_names}
    setup = [method for method in setup if method.node.name not in called_names]
    return Component(kind, cls, forward, backward, tuple(setup[: LIMITS.max_setup_methods]))


def _describe_function_pair(backward: Function, functions: list[Function]) -> Component | None:
    """Pair `conv_backward` with `conv_forward` or `conv`, and `mse_gradient` with `mse`."""
    name = backward.node.name
    is_backward = get_stage(name) is Stage.BACKWARD
    if not (is_backward or (is_derivative_name(name) and _takes_two_arrays(backward))):
        return None
    subject = strip_role_words(name)
    partners = [
        function
        for function in functions
        if strip_role_words(function.node.name) == subject
        and get_stage(function.node.name) is not Stage.BACKWARD
        and not is_derivative_name(function.node.name)
        and get_required_parameters(function)
    ]
    if len(partners) != 1 or "test" in subject:
        return None
    kind = _classify_pair(partners[0], backward)
    return Component(kind, None, partners[0], backward) if is_backward or kind is Kind.LOSS else None


def _is_abstract(method: Function) -> bool:
    return any(get_last_name(decorator) == "abstractmethod" for decorator in method.node.decorators)


def _takes_two_arrays(function: Function) -> bool:
    return len(get_required_parameters(function)) == 2


def _classify_pair(forward: Function, backward: Function | None) -> Kind:
    if backward is None or not _takes_two_arrays(forward):
        return Kind.LAYER
    upstream = find_upstream_parameter(forward, backward)
    names = [[parameter.name for parameter in get_required_parameters(f)][1:] for f in (forward, backward)]
    # `backward(dvalues, y_true)` takes the predictions of `forward(y_pred, y_true)`, whatever its name says.
    takes_targets = forward.owner is not None and names[0] == names[1]
    return Kind.LOSS if takes_targets or upstream is None or upstream.default is not None else Kind.LAYER
