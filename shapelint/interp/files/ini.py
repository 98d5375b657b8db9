"""`configparser`. A parser and its section proxies hold their options as a dict, or as an unknown value."""

from collections.abc import Callable

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.files.config import parse_config_literal, read_config
from shapelint.interp.files.contents import ContentConverter, create_file_dim
from shapelint.interp.files.handles import consume_source
from shapelint.interp.files.register import file_method, file_model
from shapelint.interp.files.sources import FromDisk, ReadResult, create_unread_value, to_constants
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import call_value, get_item
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Unknown, create_scalar
from shapelint.values.containers import Dict
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import External, Instance, LibraryClass

_PARSER = LibraryClass("configparser.ConfigParser", None)
_SECTION = LibraryClass("configparser.SectionProxy", None)
# Attributes that the program cannot name. `_SECTIONS` is None until a file is read.
_SECTIONS, _PARSER_OPTIONS, _OWNER, _SECTION_NAME = "<sections>", "<options>", "<parser>", "<name>"
_LIBRARY = "configparser.read"
_SYNTAX_OPTIONS = {"allow_no_value", "delimiters", "comment_prefixes", "inline_comment_prefixes", "strict"}
_READ_ONLY_METHODS = ("sections", "options", "items", "keys", "values", "has_section", "has_option", "write")


@file_model("ConfigParser RawConfigParser", "configparser")
def _create_parser(vm: Interpreter, *, interpolation: Value = None, **arguments: Value) -> Value:
    options = to_constants(vm, arguments)
    if options is None or options.keys() - _SYNTAX_OPTIONS:
        raise UndecidedError
    parser = Instance(_PARSER)
    parser.update({_SECTIONS: None, _PARSER_OPTIONS: tuple(arguments.items())})
    return parser


def _get_parser_options(vm: Interpreter, parser: Instance) -> dict[str, object]:
    pairs = parser[_PARSER_OPTIONS]
    if type(pairs) is not tuple:
        return {}
    return to_constants(vm, {str(pair[0]): pair[1] for pair in pairs if type(pair) is tuple}) or {}


def _store_sections(vm: Interpreter, parser: Instance, result: ReadResult) -> Value:
    """Merging a second file into the first is not modelled."""
    if isinstance(result, FromDisk) and parser[_SECTIONS] is None:
        sections = ContentConverter(vm, result.data_path, _LIBRARY).convert(result.content)
    else:
        sections = create_unread_value(vm, result, _LIBRARY)
    vm.change(parser, _SECTIONS, sections)
    return vm.unknown()


@file_method("read read_file", _PARSER)
def _read(vm: Interpreter, parser: Instance, file: Value, encoding: Value = None) -> Value:
    source = consume_source(vm, file)
    source = source._replace(encoding=source.encoding or (encoding if isinstance(encoding, str) else None))
    return _store_sections(vm, parser, read_config(vm, source, "ini", **_get_parser_options(vm, parser)))


@file_method("read_string", _PARSER)
def _read_string(vm: Interpreter, parser: Instance, string: Value) -> Value:
    if not isinstance(string, str):
        return _read(vm, parser, string)
    result = parse_config_literal(vm, string, "ini", **_get_parser_options(vm, parser))
    return _store_sections(vm, parser, result)


@file_method("__setitem__ __delitem__ __setattr__", _PARSER)
@file_method("__setitem__ __delitem__ __setattr__", _SECTION)
def _invalidate(vm: Interpreter, target: Instance, *_: Value) -> Value:
    parser = target.get(_OWNER, target)
    if isinstance(parser, Instance):
        vm.change(parser, _SECTIONS, Unknown(vm.site, "the program changes the configuration", _LIBRARY))
    return Unknown(vm.site, library="configparser")


@file_method("__getattr__", _PARSER)
@file_method("__getattr__", _SECTION)
def _get_attribute(vm: Interpreter, target: Instance, name: Value) -> Value:
    return Unknown(vm.site, library="configparser") if name in _READ_ONLY_METHODS else _invalidate(vm, target)


@file_method("__getitem__", _PARSER)
def _get_section(vm: Interpreter, parser: Instance, name: Value) -> Value:
    section = Instance(_SECTION)
    section.update({_OWNER: parser, _SECTION_NAME: name})
    return section


@file_method("__getitem__", _SECTION)
def _get_section_item(vm: Interpreter, section: Instance, option: Value) -> Value:
    return _get(vm, section[_OWNER], section[_SECTION_NAME], option)


@file_method("get", _PARSER)
def _get(vm: Interpreter, parser: Value, section: Value, option: Value, *, fallback: Value = ABSENT) -> Value:
    value = parser[_SECTIONS] if isinstance(parser, Instance) else None
    if not isinstance(section, str) or not isinstance(option, str) or not isinstance(value, (Dict, Unknown)):
        vm.events.record_may_raise()
        return vm.unknown("the option is not known")
    for key in (section, option.lower()):
        if fallback is not ABSENT and isinstance(value, Dict) and value.is_exact and key not in value:
            return fallback
        value = get_item(vm, value, key)
    return value


@file_method("getint", _PARSER)
def _get_int(vm: Interpreter, parser: Value, section: Value, option: Value, **options: Value) -> Value:
    value = _get(vm, parser, section, option, fallback=options.get("fallback", ABSENT))
    number = call_value(vm, External("builtins.int"), [value], {}) if isinstance(value, str) else value
    sections = parser[_SECTIONS] if isinstance(parser, Instance) else None
    if number is not value and isinstance(number, SymbolicInt) and isinstance(sections, Dict):
        return (
            create_file_dim(vm, number.size, sections.data_path) if isinstance(number.size, int) else number
        )
    return number


@file_method("getfloat", _PARSER)
def _get_float(vm: Interpreter, parser: Value, section: Value, option: Value, **options: Value) -> Value:
    value = _get(vm, parser, section, option, fallback=options.get("fallback", ABSENT))
    return call_value(vm, External("builtins.float"), [value], {}) if isinstance(value, str) else value


@file_method("getboolean", _PARSER)
def _get_boolean(vm: Interpreter, parser: Value, section: Value, option: Value, **options: Value) -> Value:
    value = _get(vm, parser, section, option, fallback=options.get("fallback", ABSENT))
    if isinstance(value, str):
        return value.lower() in ("1", "yes", "true", "on")
    return create_scalar("b") if isinstance(value, Unknown) else value


def _register_section_getter(name: str, getter: Callable[..., Value]) -> None:
    @file_method(name, _SECTION)
    def get_option(vm: Interpreter, section: Instance, option: Value, fallback: Value = None) -> Value:
        return getter(vm, section[_OWNER], section[_SECTION_NAME], option, fallback=fallback)


_register_section_getter("get", _get)
_register_section_getter("getint", _get_int)
_register_section_getter("getfloat", _get_float)
_register_section_getter("getboolean", _get_boolean)
