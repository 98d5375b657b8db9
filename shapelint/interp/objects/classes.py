"""`def` and `class` statements."""

from shapelint.interp.assignment import store_name
from shapelint.interp.call_context import Frame
from shapelint.interp.interpreter import EXPRESSIONS, STATEMENTS, Interpreter, register_handler
from shapelint.interp.objects.decorators import apply_decorators
from shapelint.interp.objects.instances import CLASS_CELL, TYPE
from shapelint.interp.objects.library_classes import LIBRARY_CLASSES
from shapelint.interp.protocols import Keywords, call_special_method, call_value
from shapelint.ir import nodes
from shapelint.values.arrays import Unknown
from shapelint.values.containers import Dict
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Class, External, Function, Imported, Instance, Scope, find_class_member

_EMPTY_BASES = frozenset(
    [
        *("builtins.object", "future.builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"),
        *("typing_extensions.Generic", "typing_extensions.Protocol"),
    ]
)
_NAMED_TUPLES = ("typing.NamedTuple", "typing_extensions.NamedTuple")
_PURE_BASES = ("unittest.", "builtins.", "collections.abc.", "contextlib.")


@register_handler(EXPRESSIONS, nodes.FunctionDef)
def create_function(vm: Interpreter, node: nodes.FunctionDef) -> Function:
    defaults = {p.name: vm.eval(p.default) for p in node.parameters if p.default is not None}
    scope = vm.context.frame.scope
    return Function(node, scope.parent if scope.is_class and scope.parent is not None else scope, defaults)


def _record_definition(vm: Interpreter, value: Function | Class) -> None:
    if vm.context.frame.scope is vm.main.scope:
        vm.state.definitions[value.node] = value


@register_handler(STATEMENTS, nodes.FunctionDef)
def _define_function(vm: Interpreter, node: nodes.FunctionDef) -> bool:
    function = create_function(vm, node)
    if node.name == "<lambda>":
        return True
    _record_definition(vm, function)
    if vm.context.frame.methods is not None:
        vm.context.frame.methods.append(function)
    store_name(vm, node.name, apply_decorators(vm, node.decorators, function))
    return True


def get_annotated_fields(node: nodes.ClassDef) -> dict[str, nodes.Node]:
    """Return the annotation of each name that the body of `node` annotates."""
    return {
        statement.targets[0].id: statement.annotation
        for statement in node.body
        if isinstance(statement, nodes.Assign)
        and statement.annotation is not None
        and isinstance(statement.targets[0], nodes.Name)
    }


def _compute_mro(cls: Class, bases: list[Class]) -> list[Class]:
    """Keep each class at its last occurrence, which gives the C3 order for any ordinary hierarchy."""
    chain = [ancestor for base in bases for ancestor in base.mro]
    last_index = {ancestor.allocation_id: i for i, ancestor in enumerate(chain)}
    return [cls, *(ancestor for i, ancestor in enumerate(chain) if last_index[ancestor.allocation_id] == i)]


def _inherit_from(cls: Class, node: nodes.ClassDef, base: Value) -> None:
    if isinstance(base, Class):
        cls.has_outside_base |= base.has_outside_base
        cls.has_pure_bases &= base.has_pure_bases
        cls.outside_library = cls.outside_library or base.outside_library
        cls.fields, cls.is_tuple = cls.fields or base.fields, cls.is_tuple or base.is_tuple
        cls.metaclass = base.metaclass if cls.metaclass is None else cls.metaclass
        return
    name = base.name if isinstance(base, External) else getattr(base, "library", "")
    if name in _NAMED_TUPLES:
        cls.fields, cls.is_tuple = list(get_annotated_fields(node)), True
    elif name not in _EMPTY_BASES:
        cls.has_outside_base = True
        cls.has_pure_bases &= name.startswith(_PURE_BASES)
        cls.outside_library = name if Unknown(library=name).is_foreign else ""


def _evaluate_base(vm: Interpreter, node: nodes.Node) -> Value:
    base = vm.eval(node)
    name = base.name if isinstance(base, External) else ""
    if isinstance(node, nodes.Subscript) and isinstance(base, Unknown):
        name = base.library  # as in `list[Layer]`
    return LIBRARY_CLASSES.get(name, base)


def _run_class_hooks(vm: Interpreter, cls: Class, keywords: Keywords) -> None:
    """Call `__set_name__`, `__init_subclass__` and the metaclass, which may change or register `cls`."""
    for name, member in list(cls.items()):
        if type(member) is Instance:
            call_special_method(vm, member, "__set_name__", cls, str(name))
    if (hook := find_class_member(cls.mro[1:], "__init_subclass__")) is not ABSENT:
        call_value(vm, hook, [cls], keywords)
    if cls.metaclass is not None:
        namespace = Dict()
        namespace.update(cls.items())
        namespace[CLASS_CELL] = cls
        for name, receiver in (("__new__", cls.metaclass), ("__init__", cls)):
            hook = find_class_member([*cls.metaclass.mro, TYPE], name)
            call_value(vm, hook, [receiver, cls.name, cls.bases, namespace], keywords)


@register_handler(STATEMENTS, nodes.ClassDef)
def _define_class(vm: Interpreter, node: nodes.ClassDef) -> bool:
    bases = tuple(_evaluate_base(vm, base) for base in node.bases)
    keywords = {keyword.name: vm.eval(keyword.value) for keyword in node.keywords if keyword.name}
    cls = Class(node.name, node)
    cls.bases = bases
    if isinstance(metaclass := keywords.pop("metaclass", None), Class):
        cls.metaclass = metaclass
    cls.mro = _compute_mro(cls, [base for base in bases if isinstance(base, Class)])
    vm.budget.spend(len(cls.mro) // 8)
    for base in bases:
        _inherit_from(cls, node, base)
    outer_scope = vm.context.frame.scope
    frame = Frame(Scope(outer_scope, outer_scope.module))
    frame.scope.is_class, frame.methods = True, cls.methods
    with vm.context.enter_frame(frame):
        vm.run(node.body)
    cls.update({name: value for name, value in frame.scope.items() if not isinstance(value, Imported)})
    for method in cls.methods:
        method.owner = cls
    _record_definition(vm, cls)
    vm.site = node
    with vm.context.enter_decorator():
        _run_class_hooks(vm, cls, keywords)
    store_name(vm, node.name, apply_decorators(vm, node.decorators, cls))
    return True
