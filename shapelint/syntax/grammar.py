"""Parses statement templates with libcst."""

import sys
import threading
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module

lazy import libcst as cst

_LARGE_STACK_BYTES = 32 * 2**20
# A longer template seldom recurs, and may nest too deeply for a thread's stack of 512 KB.
_MAX_CACHED_LENGTH = 200
_MAX_CACHED_TEMPLATES = 8192


class GrammarError(Exception):
    """libcst rejects the template, with this message."""


def parse_template(template: str) -> cst.BaseStatement:
    """Return libcst's tree for `template`. Raises GrammarError."""
    if len(template) <= _MAX_CACHED_LENGTH:
        return _parse_cached(template)
    return call_on_large_stack(_parse_statement, template)


def _parse_statement(template: str) -> cst.BaseStatement:
    try:
        return cst.parse_statement(template)
    except cst.ParserSyntaxError as error:
        raise GrammarError(error.message) from None
    except (cst.CSTValidationError, cst.CSTLogicError, SyntaxError, ValueError) as error:
        raise GrammarError(str(error)) from None


_parse_cached = lru_cache(_MAX_CACHED_TEMPLATES)(_parse_statement)


def call_on_large_stack[T](parse: Callable[[str], T], python: str) -> T:
    """Return `parse(python)`, computed in a thread. `concurrent.futures` takes too long to import."""
    results: list[T] = []
    errors: list[Exception] = []

    def store_result() -> None:
        try:
            results.append(parse(python))
        except Exception as error:
            errors.append(error)

    previous_size = threading.stack_size(_LARGE_STACK_BYTES)
    try:
        (thread := threading.Thread(target=store_result)).start()
    finally:
        threading.stack_size(previous_size)
    thread.join()
    if errors:
        raise errors[0]
    return results[0]


def _import_libcst_parser() -> None:
    """Import libcst with its own imports lazy. Half of its modules are never needed to parse."""
    mode, import_filter = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(lambda importer, name, fromlist: str(importer).startswith("libcst"))
    sys.set_lazy_imports("all")
    try:
        import_module("libcst").parse_statement("pass")
    finally:
        sys.set_lazy_imports(mode)
        sys.set_lazy_imports_filter(import_filter)


_import_libcst_parser()
