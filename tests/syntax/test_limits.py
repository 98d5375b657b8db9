import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from shapelint.ir.codec import decode, encode
from shapelint.ir.loader import UnreadableError
from shapelint.limits import LIMITS
from shapelint.syntax.parse import parse

GROWING = {
    "brackets": (LIMITS.max_brackets, lambda n: "[" * n + "]" * n),
    "f-strings": (LIMITS.max_brackets, lambda n: 'f"{' * n + "1" + '}"' * n),
    "sum": (LIMITS.max_expression_chain, lambda n: "1" + "+1" * n),
    "negation": (LIMITS.max_expression_chain, lambda n: "not " * n + "1"),
    "calls": (LIMITS.max_expression_chain, lambda n: "a" + "()" * n),
    "sum in a field": (LIMITS.max_expression_chain - 1, lambda n: """f"{'"'}{1""" + "+1" * n + '}"'),
    "lambdas": (LIMITS.max_expression_chain // 2, lambda n: "lambda a, b: " * n + "1"),
    "elifs": (LIMITS.max_elifs, lambda n: "if a: b\n" + "elif a: b\n" * n),
    "blocks": (LIMITS.max_indents, lambda n: "".join(" " * i + "if a:\n" for i in range(n)) + " " * n + "b"),
    "managers": (LIMITS.max_context_managers, lambda n: "with " + ",".join("a" * n) + ": b"),
    "file": (LIMITS.max_code_size, lambda n: "#" * n),
}


@pytest.mark.parametrize(("limit", "program"), GROWING.values(), ids=GROWING)
def test_a_limit_is_exact(limit, program):
    usual = threading.stack_size(512 * 1024)  # as on macOS
    try:
        with ThreadPoolExecutor(1) as pool:
            module = pool.submit(parse, "a.py", program(limit).encode()).result()
    finally:
        threading.stack_size(usual)
    assert decode(encode(module), "a.py").text == program(limit)
    for size in (limit + 1, limit * 20):
        with pytest.raises(UnreadableError, match=r"more than|the limit is"):
            parse("a.py", program(size).encode())


def test_wide_code_is_not_deep():
    table = "x = {" + "-1: lambda a, b: [c.d for c, e in f]," * 600 + "}\n"
    quoted = f"y = '{'(' * 600}'  # {'(' * 600}\n"
    assert len(parse("a.py", (table + quoted + "if a: b\nelif c: d\n" * 400).encode()).body) == 402
