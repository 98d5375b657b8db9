"""`argparse` and `click`. A script is analyzed with its defaults, or with the list that it parses."""

from functools import partial
lazy import argparse

from shapelint.dims.dim import ONE, SymbolicInt
from shapelint.interp.constants import to_native
from shapelint.interp.containers import sequences
from shapelint.interp.containers.iterables import get_stored_items
from shapelint.interp.control_flow.branches import fork_paths
from shapelint.interp.display_names import assign_display_name
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.functions import SPREAD
from shapelint.interp.objects.library_classes import (
    create_instance,
    define_library_class,
    get_argument,
    method,
)
from shapelint.interp.protocols import Keywords, call_value, get_item
from shapelint.interp.stdlib.register import variadic
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Unknown
from shapelint.values.containers import Dict, List, SliceValue, create_exact_items, create_unknown_items
from shapelint.values.heap import Value
from shapelint.values.objects import PARTIAL, Class, External, Function, Instance, Partial
from shapelint.values.type_guards import is_tuple_of

# An option has the attributes `flags` and `dest`, and the keyword arguments of its declaration.
_OPTION = define_library_class("argparse.Action")
_PARSER = define_library_class("argparse.ArgumentParser")
_COMMAND = define_library_class("click.Command")
_FROM_COMMAND_LINE = "it comes from the command line"
_VALUELESS_ACTIONS = ("store_true", "store_false", "store_const", "append_const", "count", "help", "version")


def _get_list(owner: Instance, name: str) -> List:
    value = owner.get(name)
    if not (isinstance(value, List) and value.content.is_exact):
        raise UndecidedError
    return value


def _get_options(owner: Instance) -> list[Instance]:
    return [option for option in _get_list(owner, "options").content.head if isinstance(option, Instance)]


def _create_option(args: list[Value], kwargs: Keywords) -> Instance:
    flags = tuple(flag for flag in args if isinstance(flag, str))
    if not flags or len(flags) < len(args):
        raise UndecidedError
    # A name without dashes is a positional argument, or the parameter that click passes an option to.
    name = min(flags, key=lambda flag: (flag.startswith("-"), not flag.startswith("--")))
    dest = name.partition("/")[0].lstrip("-").replace("-", "_")
    flags = tuple(flag for flag in flags if flag.startswith("-")) or flags[:1]
    return create_instance(_OPTION, **{"dest": dest, **kwargs, "flags": flags})


def _is_switch(option: Instance) -> bool:
    is_boolean = isinstance(option.get("default"), bool) or option.get("is_flag") is True
    return (is_boolean and "type" not in option) or option.get("action") in _VALUELESS_ACTIONS


def _convert_text(vm: Interpreter, option: Instance, text: Value) -> Value:
    converter = option.get("type")
    is_validator = isinstance(converter, Unknown) and converter.library in ("click.Choice", "click.Path")
    if converter is not None and not is_validator and isinstance(text, str):
        return call_value(vm, converter, [text], {})
    return text


def _get_default(vm: Interpreter, option: Instance) -> Value:
    """Both values of a switch have to work, and an option without a default is meant to be given."""
    default = option.get("default")
    if default is None or isinstance(default, (bool, Function)) or _is_switch(option):
        return Unknown(vm.site, _FROM_COMMAND_LINE, name=str(option["dest"]))
    return _convert_text(vm, option, default)


def _split_words(
    vm: Interpreter, options: list[Instance], words: tuple[str, ...]
) -> dict[str, str | list[str] | bool | None]:
    """Return the text or the list of texts that `words` gives to each option, by the option's index."""
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False, argument_default=argparse.SUPPRESS)
    try:
        for index, option in enumerate(options):
            flags, nargs = to_native(vm, option["flags"]), to_native(vm, option.get("nargs"))
            if not (is_tuple_of(flags, str) and (nargs is None or isinstance(nargs, (int, str)))):
                raise UndecidedError
            if not flags[0].startswith("-"):
                parser.add_argument(str(index), nargs=nargs)
            elif _is_switch(option):
                parser.add_argument(*flags, dest=str(index), action="store_true")
            else:
                parser.add_argument(*flags, dest=str(index), nargs=nargs)
        return vars(parser.parse_known_args(words)[0])
    except argparse.ArgumentError, TypeError, ValueError:
        raise UndecidedError from None


def _parse_options(vm: Interpreter, options: list[Instance], arguments: Value) -> Keywords:
    """Return the value of each option. `arguments` is a list, or anything else for the real command line."""
    if arguments is None and "sys.argv" in vm.state.library_variables:
        arguments = get_item(vm, vm.state.library_variables["sys.argv"], SliceValue(ONE, None, None))
    values = {str(option["dest"]): _get_default(vm, option) for option in options}
    items = get_stored_items(vm, arguments)
    if items is None or not items.members:
        return values
    unknown_values: Keywords = {name: Unknown(vm.site, _FROM_COMMAND_LINE, name=name) for name in values}
    words = tuple(word for word in items.head if isinstance(word, str))
    if len(words) < len(items.members):
        return unknown_values
    try:
        given = _split_words(vm, options, words)
    except UndecidedError:
        return unknown_values
    for index, text in given.items():
        option = options[int(index)]
        name = str(option["dest"])
        if option.get("action", "store") != "store" or "multiple" in option or _is_switch(option):
            values[name] = unknown_values[name]
        elif isinstance(text, list):
            values[name] = List(create_exact_items(_convert_text(vm, option, word) for word in text))
        elif text is not None:
            has_type = "type" in option or isinstance(option.get("default", ""), str)
            values[name] = _convert_text(vm, option, text) if has_type else unknown_values[name]
    return values


@method(_PARSER, "__init__")
def _initialize_parser(vm: Interpreter, parser: Instance, args: list[Value], kwargs: Keywords) -> Value:
    parents = get_stored_items(vm, kwargs.get("parents", ()))
    options = [
        o for p in (parents.head if parents else ()) if isinstance(p, Instance) for o in _get_options(p)
    ]
    vm.change(parser, "options", List(create_exact_items(options)))
    vm.change(parser, "defaults", Dict())
    vm.change(parser, PARTIAL, True)
    return None


@method(_PARSER, "add_argument_group add_mutually_exclusive_group")
def _add_group(vm: Interpreter, parser: Instance, args: list[Value], kwargs: Keywords) -> Value:
    return parser


@method(_PARSER, "add_argument")
def _add_argument(vm: Interpreter, parser: Instance, args: list[Value], kwargs: Keywords) -> Value:
    option = _create_option(args or [kwargs.get("dest")], kwargs)
    defaults = parser.get("defaults")
    if isinstance(defaults, Dict) and isinstance(option["dest"], str) and option["dest"] in defaults:
        option.setdefault("default", defaults[option["dest"]])
    sequences.append_item(vm, _get_list(parser, "options"), option)
    return option


@method(_PARSER, "set_defaults")
def _set_defaults(vm: Interpreter, parser: Instance, args: list[Value], kwargs: Keywords) -> Value:
    if SPREAD in kwargs:
        raise UndecidedError
    call_value(vm, External("dict.update"), [parser.get("defaults")], kwargs)
    for option in _get_options(parser):
        if isinstance(option["dest"], str) and option["dest"] in kwargs:
            vm.change(option, "default", kwargs[option["dest"]])
    return None


@method(_PARSER, "parse_args")
def _parse_args(vm: Interpreter, parser: Instance, args: list[Value], kwargs: Keywords) -> Value:
    options, defaults = _get_options(parser), parser.get("defaults")
    if get_argument(args, kwargs, 1, "namespace") is not None or not isinstance(defaults, Dict):
        raise UndecidedError
    namespace = Instance(Class("Namespace", None), is_partial=True)
    values = dict(defaults.entries()) | _parse_options(vm, options, get_argument(args, kwargs, 0, "args"))
    namespace.update({name: assign_display_name(value, str(name)) for name, value in values.items()})
    return namespace


@method(_PARSER, "parse_known_args")
def _parse_known_args(vm: Interpreter, parser: Instance, args: list[Value], kwargs: Keywords) -> Value:
    return _parse_args(vm, parser, args, kwargs), List(create_unknown_items(vm.site))


def _as_command(target: Value) -> Instance:
    """Return the command that collects the options of `target`, which is one or is its callback."""
    if isinstance(target, Instance) and target.cls is _COMMAND:
        return target
    options, subcommands = (List(create_exact_items(())) for _ in range(2))
    return create_instance(_COMMAND, callback=target, options=options, commands=subcommands)


@variadic("option argument", "click")
def _option(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    option = _create_option(args, kwargs)
    option["dest"] = str(option["dest"]).lower()
    if isinstance(option.get("default"), SymbolicInt):
        option.setdefault("type", External("builtins.int"))
    return Partial(External("click.add_option"), (option,))


@variadic("add_option", "click")
def _add_option(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    command = _as_command(args[-1])
    call_value(vm, External("list.appendleft"), [_get_list(command, "options"), args[0]], {})
    return command


@variadic("command group", "click")
def _command(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    return _as_command(args[0]) if args and not isinstance(args[0], str) else External("click.command")


@method(_COMMAND, "command group add_command")
def _add_subcommand(vm: Interpreter, group: Instance, args: list[Value], kwargs: Keywords) -> Value:
    if not args or isinstance(args[0], str):
        return Partial(_COMMAND["command"], (group,))
    command = _as_command(args[0])
    sequences.append_item(vm, _get_list(group, "commands"), command)
    return command


@method(_COMMAND, "__call__ main")
def _invoke_command(vm: Interpreter, command: Instance, args: list[Value], kwargs: Keywords) -> Value:
    arguments = get_argument(args, kwargs, 0, "args")
    options = _get_options(command)
    values = _parse_options(vm, options, arguments)
    for option in options:
        if "callback" in option:
            name = str(option["dest"])
            values[name] = call_value(vm, option["callback"], [vm.unknown(), option, values[name]], {})
    result = call_value(vm, command["callback"], [], values)
    subcommands = _get_list(command, "commands").content.head
    if not subcommands or arguments is not None:
        return result
    return fork_paths(vm, [partial(call_value, vm, subcommand, [], {}) for subcommand in subcommands])
