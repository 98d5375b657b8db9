"""Lowers libcst statements. Each function appends to a body and leaves the cursor past the statement."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from shapelint.ir import nodes as ir
from shapelint.limits import LIMITS
from shapelint.syntax.cursor import Cursor
from shapelint.syntax.expressions import (
    lower_after_token,
    lower_arguments,
    lower_expression,
    lower_parameters,
    lower_unmodelled,
    take_identifier,
)
from shapelint.syntax.grammar import parse_template
from shapelint.syntax.patterns import lower_case_pattern

type Body = list[ir.Node]

_TRAILING_COMMENT = re.compile(r"[ \t\f;]*(#[^\n]*)")


def lower_block(cursor: Cursor) -> Body:
    """Lower the block that starts at `cursor`. A GrammarError leaves `cursor` at its cause."""
    if cursor.indents > LIMITS.max_indents:
        raise cursor.error(f"blocks nest more than {LIMITS.max_indents} deep")
    body: Body = []
    outer_elifs = cursor.elifs
    cursor.indents += 1
    for lines in next(cursor.blocks):
        form = "\n".join(lines)
        cursor.elifs = outer_elifs + form.count("\nelif ")
        if cursor.elifs > LIMITS.max_elifs:
            raise cursor.error(f"more than {LIMITS.max_elifs} `elif` branches follow one another")
        _lower_statement(cursor, parse_template(form), body)
    cursor.indents, cursor.elifs = cursor.indents - 1, outer_elifs
    return body


def _lower_statement(cursor: Cursor, node: cst.CSTNode, body: Body) -> None:
    if lower := _LOWERERS.get(type(node)):
        lower(cursor, node, body)
    else:
        body.append(lower_unmodelled(cursor, node, lower_block))


def _lower_line(cursor: Cursor, node: cst.SimpleStatementLine | cst.BaseSuite, body: Body) -> None:
    for statement in node.body:
        _lower_statement(cursor, statement, body)


def _lower_suite(cursor: Cursor, node: cst.BaseSuite) -> Body:
    cursor.take(len(":"))
    if type(node) is cst.IndentedBlock:
        return lower_block(cursor)
    body: Body = []
    _lower_line(cursor, node, body)
    return body


def _lower_clause(cursor: Cursor, keyword: str, node: cst.Else | cst.Finally | None) -> Body:
    if node is None:
        return []
    cursor.take(len(keyword))
    return _lower_suite(cursor, node.body)


def _lower_expression_statement(cursor: Cursor, node: cst.Expr, body: Body) -> None:
    body.append(lower_expression(cursor, node.value))


def _lower_pass(cursor: Cursor, node: cst.Pass, body: Body) -> None:
    cursor.take(len("pass"))


def _find_trailing_comment(cursor: Cursor) -> ir.Comment | None:
    found = _TRAILING_COMMENT.match(cursor.code, cursor.end)
    return ir.Comment(cursor.source, *found.span(1)) if found else None


def _lower_assign(cursor: Cursor, node: cst.Assign, body: Body) -> None:
    start = cursor.at
    targets = []
    for target in node.targets:
        targets.append(lower_expression(cursor, target.target))
        cursor.take(len("="))
    value = lower_expression(cursor, node.value)
    body.append(
        ir.Assign(cursor.source, start, cursor.end, targets, value, None, _find_trailing_comment(cursor))
    )


def _lower_annotated_assign(cursor: Cursor, node: cst.AnnAssign, body: Body) -> None:
    start = cursor.at
    target, annotation = (
        lower_expression(cursor, node.target),
        lower_after_token(cursor, ":", node.annotation.annotation),
    )
    value = lower_after_token(cursor, "=", node.value) if node.value else None
    body.append(
        ir.Assign(
            cursor.source, start, cursor.end, [target], value, annotation, _find_trailing_comment(cursor)
        )
    )


def _lower_augmented_assign(cursor: Cursor, node: cst.AugAssign, body: Body) -> None:
    start = cursor.at
    target = lower_expression(cursor, node.target)
    op = cursor.code[cursor.at : cursor.code.index("=", cursor.at)]
    value = lower_after_token(cursor, op + "=", node.value)
    body.append(ir.AugAssign(cursor.source, start, cursor.end, op, target, value))


def _lower_return(cursor: Cursor, node: cst.Return, body: Body) -> None:
    start = cursor.at
    cursor.take(len("return"))
    value = lower_expression(cursor, node.value) if node.value else None
    body.append(ir.Return(cursor.source, start, cursor.end, value))


def _lower_raise(cursor: Cursor, node: cst.Raise, body: Body) -> None:
    start = cursor.at
    cursor.take(len("raise"))
    exception = lower_expression(cursor, node.exc) if node.exc else None
    if node.cause:
        lower_after_token(cursor, "from", node.cause.item)
    body.append(ir.Raise(cursor.source, start, cursor.end, exception))


def _lower_assert(cursor: Cursor, node: cst.Assert, body: Body) -> None:
    start = cursor.at
    test = lower_after_token(cursor, "assert", node.test)
    if node.msg:
        lower_after_token(cursor, ",", node.msg)
    body.append(ir.Assert(cursor.source, start, cursor.end, test))


def _lower_delete(cursor: Cursor, node: cst.Del, body: Body) -> None:
    start = cursor.at
    target = lower_after_token(cursor, "del", node.target)
    body.append(ir.Delete(cursor.source, start, cursor.end, target))


def _lower_jump(cursor: Cursor, node: cst.Break | cst.Continue, body: Body) -> None:
    kind = "break" if isinstance(node, cst.Break) else "continue"
    body.append(ir.Jump(cursor.source, cursor.at, cursor.take(len(kind)), kind))


def _lower_outer(cursor: Cursor, node: cst.Global | cst.Nonlocal, body: Body) -> None:
    start = cursor.at
    kind = "global" if isinstance(node, cst.Global) else "nonlocal"
    cursor.take(len(kind))
    names = []
    for _ in node.names:
        names.append(take_identifier(cursor))
        cursor.take_if(",")
    body.append(ir.Outer(cursor.source, start, cursor.end, kind, names))


def _take_dotted_name(cursor: Cursor, node: Any) -> str:
    if isinstance(node, cst.Name):
        return take_identifier(cursor)
    package = _take_dotted_name(cursor, node.value)
    cursor.take(len("."))
    return f"{package}.{take_identifier(cursor)}"


def _take_alias(cursor: Cursor, node: cst.AsName | None) -> str | None:
    if node is None:
        return None
    cursor.take(len("as"))
    return _take_dotted_name(cursor, node.name)


def _take_import_aliases(cursor: Cursor, given: Sequence[cst.ImportAlias]) -> list[tuple[str, str | None]]:
    names = []
    for item in given:
        names.append((_take_dotted_name(cursor, item.name), _take_alias(cursor, item.asname)))
        cursor.take_if(",")
    return names


def _lower_import(cursor: Cursor, node: cst.Import | cst.LazyImport, body: Body) -> None:
    start = cursor.at
    cursor.take_if("lazy")
    cursor.take(len("import"))
    for module, alias in _take_import_aliases(cursor, node.names):
        body.append(ir.Import(cursor.source, start, cursor.end, module, 0, None, alias))


def _lower_import_from(cursor: Cursor, node: cst.ImportFrom | cst.LazyImportFrom, body: Body) -> None:
    start = cursor.at
    cursor.take_if("lazy")
    cursor.take(len("from"))
    cursor.take_any(".")
    module = _take_dotted_name(cursor, node.module) if node.module else ""
    cursor.take(len("import"))
    is_parenthesized = cursor.take_if("(")
    names = (
        [("*", None)] if isinstance(node.names, cst.ImportStar) else _take_import_aliases(cursor, node.names)
    )
    if is_parenthesized or isinstance(node.names, cst.ImportStar):
        cursor.take(1)
    for name, alias in names:
        body.append(ir.Import(cursor.source, start, cursor.end, module, len(node.relative), name, alias))


def _skip_type_parameters(cursor: Cursor, node: cst.TypeParameters | None) -> None:
    if node is None:
        return
    for parameter in node.params:
        cursor.take_any("[,*")
        take_identifier(cursor)
        if isinstance(parameter.param, cst.TypeVar) and parameter.param.bound:
            lower_after_token(cursor, ":", parameter.param.bound)
        if parameter.default:
            cursor.take_any("=*")
            lower_expression(cursor, parameter.default)
    cursor.take_any(",]")


def _lower_type_alias(cursor: Cursor, node: cst.TypeAlias, body: Body) -> None:
    lower_after_token(cursor, "type", node.name)
    _skip_type_parameters(cursor, node.type_parameters)
    lower_after_token(cursor, "=", node.value)


def _lower_if(cursor: Cursor, node: cst.If, body: Body, keyword: str = "if") -> None:
    start = cursor.at
    test, then = lower_after_token(cursor, keyword, node.test), _lower_suite(cursor, node.body)
    orelse: Body = []
    if isinstance(node.orelse, cst.If):
        _lower_if(cursor, node.orelse, orelse, "elif")
    else:
        orelse = _lower_clause(cursor, "else", node.orelse)
    body.append(ir.If(cursor.source, start, cursor.end, test, then, orelse))


def _lower_for(cursor: Cursor, node: cst.For, body: Body) -> None:
    start = cursor.at
    cursor.take_if("async")
    target, iterable = (
        lower_after_token(cursor, "for", node.target),
        lower_after_token(cursor, "in", node.iter),
    )
    loop, orelse = _lower_suite(cursor, node.body), _lower_clause(cursor, "else", node.orelse)
    body.append(ir.For(cursor.source, start, cursor.end, target, iterable, loop, orelse))


def _lower_while(cursor: Cursor, node: cst.While, body: Body) -> None:
    start = cursor.at
    test, loop, orelse = (
        lower_after_token(cursor, "while", node.test),
        _lower_suite(cursor, node.body),
        _lower_clause(cursor, "else", node.orelse),
    )
    body.append(ir.While(cursor.source, start, cursor.end, test, loop, orelse))


def _lower_handler(cursor: Cursor, node: cst.ExceptHandler | cst.ExceptStarHandler) -> ir.Handler:
    start = cursor.at
    cursor.take(len("except"))
    cursor.take_if("*")
    kind = lower_expression(cursor, node.type) if node.type else None
    name, body = _take_alias(cursor, node.name), _lower_suite(cursor, node.body)
    return ir.Handler(cursor.source, start, cursor.end, kind, name, body)


def _lower_try(cursor: Cursor, node: cst.Try | cst.TryStar, body: Body) -> None:
    start = cursor.at
    cursor.take(len("try"))
    try_body, handlers = (
        _lower_suite(cursor, node.body),
        [_lower_handler(cursor, handler) for handler in node.handlers],
    )
    orelse, finalbody = (
        _lower_clause(cursor, "else", node.orelse),
        _lower_clause(cursor, "finally", node.finalbody),
    )
    body.append(ir.Try(cursor.source, start, cursor.end, try_body, handlers, orelse, finalbody))


def _lower_with(cursor: Cursor, node: cst.With, body: Body) -> None:
    start = cursor.at
    cursor.managers += len(node.items)
    if cursor.managers > LIMITS.max_context_managers:
        raise cursor.error(f"more than {LIMITS.max_context_managers} context managers are open at once")
    cursor.take_if("async")
    cursor.take(len("with"))
    if isinstance(node.lpar, cst.LeftParen):
        cursor.take(1)
    items = []
    for item in node.items:
        items.append(
            (
                lower_expression(cursor, item.item),
                lower_after_token(cursor, "as", item.asname.name) if item.asname else None,
            )
        )
        cursor.take_any(",)")
    inner = _lower_suite(cursor, node.body)
    cursor.managers -= len(items)
    for manager, target in reversed(items):
        inner = [ir.With(cursor.source, start, cursor.end, manager, target, inner)]
    body += inner


def _lower_case(cursor: Cursor, node: cst.MatchCase) -> ir.Case:
    start = cursor.at
    cursor.take(len("case"))
    literals, irrefutable, captures = lower_case_pattern(cursor, node.pattern)
    guard = lower_after_token(cursor, "if", node.guard) if node.guard else None
    body = _lower_suite(cursor, node.body)
    return ir.Case(cursor.source, start, cursor.end, literals, irrefutable, captures, guard, body)


def _lower_match(cursor: Cursor, node: cst.Match, body: Body) -> None:
    start = cursor.at
    subject = lower_after_token(cursor, "match", node.subject)
    cursor.take(len(":"))
    cases = [_lower_case(cursor, case) for case in node.cases]
    body.append(ir.Match(cursor.source, start, cursor.end, subject, cases))


def _lower_documented_suite(cursor: Cursor, node: cst.BaseSuite) -> tuple[ir.Const | None, Body]:
    body = _lower_suite(cursor, node)
    if body and isinstance(body[0], ir.Const) and isinstance(body[0].value, str):
        return body[0], body[1:]
    return None, body


def _lower_function(cursor: Cursor, node: cst.FunctionDef, body: Body) -> None:
    decorators = [lower_after_token(cursor, "@", decorator.decorator) for decorator in node.decorators]
    start = cursor.at
    is_async = cursor.take_if("async")
    cursor.take(len("def"))
    name = take_identifier(cursor)
    _skip_type_parameters(cursor, node.type_parameters)
    cursor.take(len("("))
    signature = lower_parameters(cursor, node.params)
    cursor.take(len(")"))
    returns = lower_after_token(cursor, "->", node.returns.annotation) if node.returns else None
    outer_yields, cursor.yields = cursor.yields, False
    docstring, inner = _lower_documented_suite(cursor, node.body)
    yields, cursor.yields = cursor.yields, outer_yields
    body.append(
        ir.FunctionDef(
            cursor.source,
            start,
            cursor.end,
            name,
            signature,
            inner,
            decorators,
            returns,
            docstring,
            yields,
            is_async,
        )
    )


def _lower_class(cursor: Cursor, node: cst.ClassDef, body: Body) -> None:
    decorators = [lower_after_token(cursor, "@", decorator.decorator) for decorator in node.decorators]
    start = cursor.at
    cursor.take(len("class"))
    name = take_identifier(cursor)
    _skip_type_parameters(cursor, node.type_parameters)
    bases, keywords = (
        lower_arguments(cursor, (*node.bases, *node.keywords)) if cursor.code[cursor.at] == "(" else ([], [])
    )
    docstring, inner = _lower_documented_suite(cursor, node.body)
    body.append(
        ir.ClassDef(cursor.source, start, cursor.end, name, bases, inner, decorators, docstring, keywords)
    )


_LOWERERS: dict[type, Callable[[Cursor, Any, Body], None]] = {
    cst.SimpleStatementLine: _lower_line,
    cst.Expr: _lower_expression_statement,
    cst.Pass: _lower_pass,
    cst.Assign: _lower_assign,
    cst.AnnAssign: _lower_annotated_assign,
    cst.AugAssign: _lower_augmented_assign,
    cst.Return: _lower_return,
    cst.Raise: _lower_raise,
    cst.Assert: _lower_assert,
    cst.Del: _lower_delete,
    cst.Break: _lower_jump,
    cst.Continue: _lower_jump,
    cst.Global: _lower_outer,
    cst.Nonlocal: _lower_outer,
    cst.Import: _lower_import,
    cst.LazyImport: _lower_import,
    cst.ImportFrom: _lower_import_from,
    cst.LazyImportFrom: _lower_import_from,
    cst.TypeAlias: _lower_type_alias,
    cst.If: _lower_if,
    cst.For: _lower_for,
    cst.While: _lower_while,
    cst.Try: _lower_try,
    cst.TryStar: _lower_try,
    cst.With: _lower_with,
    cst.Match: _lower_match,
    cst.FunctionDef: _lower_function,
    cst.ClassDef: _lower_class,
}
