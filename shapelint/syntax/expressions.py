"""Lowers libcst expressions. Each function leaves the cursor just past what it lowered."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from shapelint.ir import nodes as ir
from shapelint.syntax.cursor import Cursor
from shapelint.syntax.grammar import parse_template
from shapelint.syntax.literals import decode_string_part, evaluate_literal, normalize_identifier
from shapelint.syntax.templates import BLOCK
from shapelint.syntax.tokens import (
    GROUP,
    MAGIC_PLACEHOLDER,
    is_formatted_string,
    read_logical_line,
    split_logical_lines,
)

_NAMED_CONSTANTS = {"True": True, "False": False, "None": None}
_OPERATORS: dict[type, str] = {
    cst.Add: "+", cst.Subtract: "-", cst.Multiply: "*", cst.Divide: "/", cst.FloorDivide: "//",
    cst.Modulo: "%", cst.Power: "**", cst.MatrixMultiply: "@", cst.LeftShift: "<<", cst.RightShift: ">>",
    cst.BitOr: "|", cst.BitAnd: "&", cst.BitXor: "^", cst.And: "and", cst.Or: "or",
    cst.Plus: "+", cst.Minus: "-", cst.BitInvert: "~", cst.Not: "not",
    cst.Equal: "==", cst.NotEqual: "!=", cst.LessThan: "<", cst.LessThanEqual: "<=", cst.GreaterThan: ">",
    cst.GreaterThanEqual: ">=", cst.In: "in", cst.NotIn: "not in", cst.Is: "is", cst.IsNot: "is not",
}  # fmt: skip
_KINDS: dict[type, str] = {
    cst.List: "list", cst.Set: "set", cst.ListComp: "list", cst.SetComp: "set",
}  # fmt: skip


def lower_expression(cursor: Cursor, node: cst.BaseExpression) -> ir.Node:
    if not node.lpar:
        return LOWERERS.get(type(node), lower_unmodelled)(cursor, node)
    for _ in node.lpar:
        start = cursor.at
        cursor.take(1)
    result = LOWERERS.get(type(node), lower_unmodelled)(cursor, node)
    if isinstance(node, cst.Tuple | cst.GeneratorExp):
        result.start, result.end = start, cursor.at + 1
    for _ in node.lpar:
        cursor.take(1)
    return result


def lower_after_token(cursor: Cursor, token: str, node: cst.BaseExpression) -> ir.Node:
    """Consume `token`, and lower the expression `node` that follows it."""
    cursor.take(len(token))
    return lower_expression(cursor, node)


def lower_unmodelled(
    cursor: Cursor, node: cst.CSTNode, skip_block: Callable[[Cursor], object] | None = None
) -> ir.Node:
    """Consume the tokens of `node`, and return an Opaque node that spans them."""
    if os.environ.get("SHAPELINT_STRICT"):
        raise NotImplementedError(f"no lowering for {type(node).__name__}")
    if isinstance(node, cst.BaseExpression):
        node = node.with_changes(lpar=(), rpar=())
    start = cursor.at
    _skip_template(cursor, cst.Module([]).code_for_node(node), skip_block)
    return ir.Opaque(cursor.source, start, cursor.end, [])


def _skip_template(cursor: Cursor, form: str, skip_block: Callable[[Cursor], object] | None) -> None:
    for _, _, tokens in split_logical_lines(form):
        if tokens == [BLOCK] and skip_block:
            skip_block(cursor)
        else:
            _skip_tokens(cursor, tokens)


def _skip_tokens(cursor: Cursor, tokens: list[str]) -> None:
    for token in tokens:
        if token == GROUP:
            group = read_logical_line(next(cursor.groups), 0)[0]
            _skip_tokens(cursor, group[1 + (group[0] == "n") : -1])
        elif token != ";":  # the cursor takes it for a gap
            cursor.take(len(token if is_formatted_string(token) else cursor.token()))


def _is_group(node: cst.CSTNode) -> bool:
    return type(node) is cst.Name and node.value == GROUP


def _take_next_group(cursor: Cursor) -> Any:
    line: Any = parse_template(next(cursor.groups))
    return line.body[0].value


def take_identifier(cursor: Cursor) -> str:
    return normalize_identifier(cursor.take_name())


def _lower_name(cursor: Cursor, node: cst.Name) -> ir.Node:
    start, name, end = cursor.at, cursor.take_name(), cursor.end
    if name in _NAMED_CONSTANTS:
        return ir.Const(cursor.source, start, end, _NAMED_CONSTANTS[name])
    if name.isascii():
        return ir.Name(cursor.source, start, end, name)
    if name[0] == MAGIC_PLACEHOLDER != cursor.source.text[start]:
        return ir.Opaque(cursor.source, start, end, [])
    return ir.Name(cursor.source, start, end, normalize_identifier(name))


def _lower_literal(
    cursor: Cursor, node: cst.SimpleString | cst.Integer | cst.Float | cst.Imaginary
) -> ir.Node:
    token = cursor.token()
    value = evaluate_literal(cursor, token)
    return ir.Const(cursor.source, cursor.at, cursor.take(len(token)), value)


def _lower_ellipsis(cursor: Cursor, node: cst.Ellipsis) -> ir.Node:
    return ir.Const(cursor.source, cursor.at, cursor.take(3), ...)


def _lower_string_parts(cursor: Cursor, parts: Sequence[Any], raw: bool) -> list[ir.Node]:
    """Lower the `parts` of an f-string. Whitespace is significant there, so none is skipped."""
    lowered: list[ir.Node] = []
    for part in parts:
        start = cursor.at
        if isinstance(part, cst.FormattedStringText | cst.TemplatedStringText):
            text = decode_string_part(cursor, cursor.code[start : start + len(part.value)], raw)
            cursor.at += len(part.value)
            lowered.append(ir.Const(cursor.source, start, cursor.at, text))
            continue
        value = lower_after_token(cursor, "{", part.expression)
        if part.equal:
            cursor.take(1)
        if part.conversion:
            cursor.take(2)
        if part.format_spec is not None:
            cursor.at += 1
            _lower_string_parts(cursor, part.format_spec, raw=True)
        cursor.at += 1
        has_spec = bool(part.format_spec) and not part.conversion
        plain = not (part.equal or part.conversion or part.format_spec)
        lowered.append(ir.Formatted(cursor.source, start, cursor.at, value, plain, has_spec))
    return lowered


def _lower_formatted_string(cursor: Cursor, node: cst.FormattedString | cst.TemplatedString) -> ir.Node:
    start = cursor.at
    cursor.at += len(node.start)
    parts = _lower_string_parts(cursor, node.parts, "r" in node.start.lower())
    end = cursor.take(len(node.end))
    if isinstance(node, cst.TemplatedString):
        return ir.Opaque(cursor.source, start, end, [p.value for p in parts if isinstance(p, ir.Formatted)])
    return ir.FString(cursor.source, start, end, parts)


def _lower_concatenation(cursor: Cursor, node: cst.ConcatenatedString) -> ir.Node:
    start = cursor.at
    pieces = [lower_expression(cursor, node.left)]
    while isinstance(node.right, cst.ConcatenatedString):
        node = node.right
        pieces.append(lower_expression(cursor, node.left))
    pieces.append(lower_expression(cursor, node.right))
    values: list[Any] = [piece.value for piece in pieces if isinstance(piece, ir.Const)]
    if len(values) == len(pieces):
        return ir.Const(cursor.source, start, cursor.end, values[0][:0].join(values))
    parts = [part for piece in pieces for part in (piece.parts if isinstance(piece, ir.FString) else [piece])]
    return ir.FString(cursor.source, start, cursor.end, parts)


def _lower_attribute(cursor: Cursor, node: cst.Attribute) -> ir.Node:
    start = cursor.at
    value = lower_expression(cursor, node.value)
    cursor.take(1)
    name = take_identifier(cursor)
    return ir.Attribute(cursor.source, start, cursor.end, value, name)


def _lower_starred(cursor: Cursor, node: cst.StarredElement | cst.Arg | cst.Index) -> ir.Node:
    start = cursor.at
    value = lower_after_token(cursor, "*", node.value)
    return ir.Starred(cursor.source, start, cursor.end, value)


def _lower_index(cursor: Cursor, node: Any) -> ir.Node:
    if type(node) is cst.Index:
        return _lower_starred(cursor, node) if node.star else lower_expression(cursor, node.value)
    start = cursor.at
    lower = node.lower and lower_expression(cursor, node.lower)
    cursor.take(1)
    upper = node.upper and lower_expression(cursor, node.upper)
    cursor.take_if(":")
    step = node.step and lower_expression(cursor, node.step)
    return ir.Slice(cursor.source, start, cursor.end, lower, upper, step)


def _lower_subscript(cursor: Cursor, node: cst.Subscript) -> ir.Node:
    start = cursor.at
    value = lower_expression(cursor, node.value)
    if type(first := node.slice[0].slice) is cst.Index and _is_group(first.value):
        node = _take_next_group(cursor)
    cursor.take(1)
    index_start = cursor.at
    items = []
    has_comma = False
    for element in node.slice:
        index = _lower_index(cursor, element.slice)
        items.append(index)
        has_comma |= cursor.take_if(",")
    if has_comma or type(index) is ir.Starred:
        index = ir.Display(cursor.source, index_start, cursor.end, "tuple", items)
    return ir.Subscript(cursor.source, start, cursor.take(1), value, index)


def lower_arguments(cursor: Cursor, given: Sequence[cst.Arg]) -> tuple[list[ir.Node], list[ir.Keyword]]:
    """Lower the arguments `given`, consuming the parentheses around them."""
    args, keywords = [], []
    cursor.take(1)
    for argument in given:
        if argument.keyword or argument.star == "**":
            start = cursor.at
            name = take_identifier(cursor) if argument.keyword else None
            value = lower_after_token(cursor, argument.star or "=", argument.value)
            keywords.append(ir.Keyword(cursor.source, start, cursor.end, name, value))
        else:
            args.append(
                _lower_starred(cursor, argument)
                if argument.star
                else lower_expression(cursor, argument.value)
            )
        cursor.take_if(",")
    cursor.take(1)
    return args, keywords


def _lower_call(cursor: Cursor, node: cst.Call) -> ir.Node:
    start = cursor.at
    func = lower_expression(cursor, node.func)
    if node.args and _is_group(node.args[0].value):
        node = _take_next_group(cursor)
    args, keywords = lower_arguments(cursor, node.args)
    return ir.Call(cursor.source, start, cursor.end, func, args, keywords)


def _lower_binary(cursor: Cursor, node: cst.BinaryOperation | cst.BooleanOperation) -> ir.Node:
    start = cursor.at
    left = lower_expression(cursor, node.left)
    op = _OPERATORS[type(node.operator)]
    right = lower_after_token(cursor, op, node.right)
    kind = ir.BinOp if type(node) is cst.BinaryOperation else ir.BoolOp
    return kind(cursor.source, start, cursor.end, op, left, right)


def _lower_unary(cursor: Cursor, node: cst.UnaryOperation) -> ir.Node:
    start = cursor.at
    op = _OPERATORS[type(node.operator)]
    operand = lower_after_token(cursor, op, node.expression)
    return ir.UnaryOp(cursor.source, start, cursor.end, op, operand)


def _lower_comparison(cursor: Cursor, node: cst.Comparison) -> ir.Node:
    start = cursor.at
    left = lower_expression(cursor, node.left)
    ops, rights = [], []
    for target in node.comparisons:
        op = _OPERATORS[type(target.operator)]
        for token in op.split():
            cursor.take(len(token))
        ops.append(op)
        rights.append(lower_expression(cursor, target.comparator))
    return ir.Compare(cursor.source, start, cursor.end, left, ops, rights)


def _lower_conditional(cursor: Cursor, node: cst.IfExp) -> ir.Node:
    start = cursor.at
    body, test, orelse = (
        lower_expression(cursor, node.body),
        lower_after_token(cursor, "if", node.test),
        lower_after_token(cursor, "else", node.orelse),
    )
    return ir.IfExp(cursor.source, start, cursor.end, test, body, orelse)


def _lower_items(cursor: Cursor, elements: Sequence[cst.BaseElement]) -> list[ir.Node]:
    items = []
    for element in elements:
        items.append(
            lower_expression(cursor, element if type(element) is cst.StarredElement else element.value)
        )
        cursor.take_if(",")
    return items


def _lower_tuple(cursor: Cursor, node: cst.Tuple) -> ir.Node:
    start = cursor.at
    items = _lower_items(cursor, node.elements)
    return ir.Display(cursor.source, start, cursor.end, "tuple", items)


def _lower_display(cursor: Cursor, node: cst.List | cst.Set) -> ir.Node:
    if node.elements and _is_group(node.elements[0].value):
        return lower_expression(cursor, _take_next_group(cursor))
    start = cursor.at
    cursor.take(1)
    items = _lower_items(cursor, node.elements)
    return ir.Display(cursor.source, start, cursor.take(1), _KINDS[type(node)], items)


def _lower_dict(cursor: Cursor, node: cst.Dict) -> ir.Node:
    start = cursor.at
    cursor.take(1)
    keys, values = [], []
    for element in node.elements:
        key = lower_expression(cursor, element.key) if type(element) is cst.DictElement else None
        keys.append(key)
        values.append(lower_after_token(cursor, ":" if key else "**", element.value))
        cursor.take_if(",")
    return ir.DictDisplay(cursor.source, start, cursor.take(1), keys, values)


def _lower_clauses(cursor: Cursor, node: cst.CompFor | None) -> list[ir.Clause]:
    clauses = []
    while node:
        start = cursor.at
        cursor.take_if("async")
        target, iterable = (
            lower_after_token(cursor, "for", node.target),
            lower_after_token(cursor, "in", node.iter),
        )
        conditions = [lower_after_token(cursor, "if", condition.test) for condition in node.ifs]
        clauses.append(ir.Clause(cursor.source, start, cursor.end, target, iterable, conditions))
        node = node.inner_for_in
    return clauses


def _lower_generator(cursor: Cursor, node: cst.GeneratorExp) -> ir.Node:
    start = cursor.at
    element, clauses = lower_expression(cursor, node.elt), _lower_clauses(cursor, node.for_in)
    return ir.Comprehension(cursor.source, start, cursor.end, "generator", None, element, clauses)


def _lower_comprehension(cursor: Cursor, node: cst.ListComp | cst.SetComp) -> ir.Node:
    start = cursor.at
    element, clauses = lower_after_token(cursor, "[", node.elt), _lower_clauses(cursor, node.for_in)
    return ir.Comprehension(cursor.source, start, cursor.take(1), _KINDS[type(node)], None, element, clauses)


def _lower_dict_comprehension(cursor: Cursor, node: cst.DictComp) -> ir.Node:
    start = cursor.at
    key, value, clauses = (
        lower_after_token(cursor, "{", node.key),
        lower_after_token(cursor, ":", node.value),
        _lower_clauses(cursor, node.for_in),
    )
    return ir.Comprehension(cursor.source, start, cursor.take(1), "dict", key, value, clauses)


def _lower_merging_comprehension(cursor: Cursor, node: cst.StarredDictComp) -> ir.Node:
    start = cursor.at
    cursor.take(1)
    value, clauses = lower_after_token(cursor, "**", node.value), _lower_clauses(cursor, node.for_in)
    return ir.Comprehension(cursor.source, start, cursor.take(1), "dict", None, value, clauses)


def _lower_named(cursor: Cursor, node: cst.NamedExpr) -> ir.Node:
    start = cursor.at
    target, value = lower_expression(cursor, node.target), lower_after_token(cursor, ":=", node.value)
    assert isinstance(target, ir.Name)
    return ir.NamedExpr(cursor.source, start, cursor.end, target, value)


def _lower_yield(cursor: Cursor, node: cst.Yield) -> ir.Node:
    start = cursor.at
    cursor.take(len("yield"))
    cursor.yields = True
    if isinstance(node.value, cst.From):
        source = lower_after_token(cursor, "from", node.value.item)
        return ir.Yield(cursor.source, start, cursor.end, source, True)
    value = lower_expression(cursor, node.value) if node.value else None
    return ir.Yield(cursor.source, start, cursor.end, value, False)


def _lower_await(cursor: Cursor, node: cst.Await) -> ir.Node:
    start = cursor.at
    value = lower_after_token(cursor, "await", node.expression)
    return ir.Await(cursor.source, start, cursor.end, value)


def lower_parameters(cursor: Cursor, node: cst.Parameters) -> list[ir.Parameter]:
    groups = (
        ("positional", node.posonly_params),
        ("either", node.params),
        ("*", [node.star_arg] if isinstance(node.star_arg, cst.Param) else []),
        ("keyword", node.kwonly_params),
        ("**", [node.star_kwarg] if node.star_kwarg else []),
    )
    lowered = []
    cursor.take_any("*,")
    for kind, group in groups:
        for parameter in group:
            start = cursor.at
            name = take_identifier(cursor)
            annotation = (
                lower_after_token(cursor, ":", parameter.annotation.annotation)
                if parameter.annotation
                else None
            )
            default = lower_after_token(cursor, "=", parameter.default) if parameter.default else None
            lowered.append(ir.Parameter(cursor.source, start, cursor.end, name, kind, default, annotation))
            cursor.take_any(",/*")
    return lowered


def _lower_lambda(cursor: Cursor, node: cst.Lambda) -> ir.Node:
    start = cursor.at
    cursor.take(len("lambda"))
    signature = lower_parameters(cursor, node.params)
    outer_yields, cursor.yields = cursor.yields, False
    value = lower_after_token(cursor, ":", node.body)
    yields, cursor.yields = cursor.yields, outer_yields
    body: list[ir.Node] = [ir.Return(cursor.source, value.start, value.end, value)]
    return ir.FunctionDef(
        cursor.source, start, cursor.end, "<lambda>", signature, body, [], None, None, yields, False
    )


LOWERERS: dict[type, Callable[[Cursor, Any], ir.Node]] = {
    cst.Name: _lower_name,
    cst.SimpleString: _lower_literal,
    cst.Integer: _lower_literal,
    cst.Float: _lower_literal,
    cst.Imaginary: _lower_literal,
    cst.Ellipsis: _lower_ellipsis,
    cst.FormattedString: _lower_formatted_string,
    cst.TemplatedString: _lower_formatted_string,
    cst.ConcatenatedString: _lower_concatenation,
    cst.Attribute: _lower_attribute,
    cst.StarredElement: _lower_starred,
    cst.Subscript: _lower_subscript,
    cst.Call: _lower_call,
    cst.BinaryOperation: _lower_binary,
    cst.BooleanOperation: _lower_binary,
    cst.UnaryOperation: _lower_unary,
    cst.Comparison: _lower_comparison,
    cst.IfExp: _lower_conditional,
    cst.Tuple: _lower_tuple,
    cst.List: _lower_display,
    cst.Set: _lower_display,
    cst.Dict: _lower_dict,
    cst.GeneratorExp: _lower_generator,
    cst.ListComp: _lower_comprehension,
    cst.SetComp: _lower_comprehension,
    cst.DictComp: _lower_dict_comprehension,
    cst.StarredDictComp: _lower_merging_comprehension,
    cst.NamedExpr: _lower_named,
    cst.Yield: _lower_yield,
    cst.Await: _lower_await,
    cst.Lambda: _lower_lambda,
}
