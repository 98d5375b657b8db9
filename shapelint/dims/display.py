"""Sizes as text."""

from collections.abc import Callable

from shapelint.dims.poly import IntExpr, Symbol, get_single_symbol

SymbolFormatter = Callable[[Symbol], str]


def format_size(size: IntExpr, name: SymbolFormatter) -> str:
    if isinstance(size, int):
        return str(size)
    text = ""
    order = sorted(size.terms.items(), key=lambda t: (t[1] < 0, -len(t[0]), [s.allocation_id for s in t[0]]))
    for monomial, coefficient in order:
        is_only_term = len(size.terms) == 1 and len(monomial) == 1 and coefficient == 1
        factors = [_format_factor(symbol, name, is_only_term) for symbol in monomial]
        if abs(coefficient) != 1 or not monomial:
            factors.insert(0, str(abs(coefficient)))
        sign = (" - " if coefficient < 0 else " + ") if text else "-" * (coefficient < 0)
        text += sign + "*".join(factors)
    return text


def _format_factor(symbol: Symbol, name: SymbolFormatter, is_only_term: bool) -> str:
    if symbol.definition is None:
        return name(symbol)
    op, left, right = symbol.definition
    if op != "//":
        return f"{op}({format_size(left, name)}, {format_size(right, name)})"
    text = f"{_format_operand(left, name)} // {_format_operand(right, name)}"
    return text if is_only_term else f"({text})"


def _format_operand(size: IntExpr, name: SymbolFormatter) -> str:
    symbol = get_single_symbol(size)
    simple = isinstance(size, int) or (symbol is not None and symbol.definition is None)
    return format_size(size, name) if simple else f"({format_size(size, name)})"
