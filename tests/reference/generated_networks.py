"""Seeded network programs, half of them with one injected bug, and the line at which each raises."""

import random
from typing import NamedTuple

LAYOUTS = ("columns", "rows")
STYLES = ("dict", "list", "class")

# Each slot's correct text, then its mutations.
SLOTS = {
    "columns": {
        "weight_shape": (
            "({n_out}, {n_in})",
            "({n_in}, {n_out})",
            "({n_out}, {n_in} + 1)",
            "({n_out}, {n_out})",
        ),
        "bias_shape": ("({n_out}, 1)", "({n_out},)", "(1, {n_out})", "({n_in}, 1)"),
        "input_shape": ("(sizes[0], m)", "(m, sizes[0])"),
        "target_shape": ("(sizes[-1], m)", "(m, sizes[-1])"),
        "product": ("{W}|{A}", "{A}|{W}", "{W}.T|{A}", "{W}|{A}.T", "{W} * {A}"),
        "weight_gradient": ("dZ|{A}.T", "dZ|{A}", "{A}|dZ.T", "dZ.T|{A}"),
        "bias_gradient": ("axis=1, keepdims=True", "axis=1", "axis=0, keepdims=True"),
        "input_gradient": ("{W}.T|dZ", "{W}|dZ", "dZ|{W}.T"),
    },
    "rows": {
        "weight_shape": (
            "({n_in}, {n_out})",
            "({n_out}, {n_in})",
            "({n_in} + 1, {n_out})",
            "({n_out}, {n_out})",
        ),
        "bias_shape": ("(1, {n_out})", "({n_out}, 1)", "(1, {n_in})"),
        "input_shape": ("(m, sizes[0])", "(sizes[0], m)"),
        "target_shape": ("(m, sizes[-1])", "(sizes[-1], m)"),
        "product": ("{A}|{W}", "{W}|{A}", "{A}|{W}.T", "{A}.T|{W}", "{A} * {W}"),
        "weight_gradient": ("{A}.T|dZ", "{A}|dZ", "dZ.T|{A}", "{A}|dZ.T"),
        "bias_gradient": ("axis=0", "axis=1", "axis=1, keepdims=True"),
        "input_gradient": ("dZ|{W}.T", "dZ|{W}", "{W}.T|dZ"),
    },
}
PRODUCTS = ("({} @ {})", "np.dot({}, {})", "{}.dot({})", "np.matmul({}, {})")
DRAWS = (
    "np.random.randn(*{})",
    "rng.normal(size={})",
    "rng.uniform(-1, 1, {})",
    "np.random.standard_normal({})",
)
KEYS = ('"{}" + str(l)', 'f"{}{{l}}"', '"{}%d" % l')
ACTIVATIONS = (
    ("np.tanh(Z)", "1 - A**2"),
    ("np.maximum(0, Z)", "A > 0"),
    ("1 / (1 + np.exp(-Z))", "A * (1 - A)"),
)

HEAD = """\
import numpy as np

rng = np.random.default_rng(0)
sizes = {sizes}
m = {m}
X = rng.normal(size={input_shape})
Y = rng.normal(size={target_shape})


def activate(Z):
    return {activation}


def slope(A):
    return {slope}


"""
BODIES = {
    "dict": """\
def initialise(sizes):
    p = {{}}
    for l in range(1, len(sizes)):
        p[{W_key}] = {draw} * 0.1
        p[{b_key}] = np.zeros({bias_shape})
    return p


def forward(p, X):
    cache = {{0: X}}
    for l in range(1, len(p) // 2 + 1):
        Z = {product} + p[{b_key}]
        cache[l] = activate(Z)
    return cache


def backward(p, cache, Y):
    grads = {{}}
    L = len(p) // 2
    dA = cache[L] - Y
    for l in range(L, 0, -1):
        dZ = dA * slope(cache[l])
        grads["d" + {W_key}] = {weight_gradient} / m
        grads["d" + {b_key}] = np.sum(dZ, {bias_gradient}) / m
        dA = {input_gradient}
    return grads


p = initialise(sizes)
for epoch in range({epochs}):
    grads = backward(p, forward(p, X), Y)
    for name in p:
        {update_both}
""",
    "list": """\
weights = [{draw} * 0.1 for n_in, n_out in zip(sizes[:-1], sizes[1:])]
biases = [np.zeros({bias_shape}) for n_in, n_out in zip(sizes[:-1], sizes[1:])]

for epoch in range({epochs}):
    activations = [X]
    for W, b in zip(weights, biases):
        A = activations[-1]
        Z = {product} + b
        activations.append(activate(Z))
    dA = activations[-1] - Y
    for i in reversed(range(len(weights))):
        W, A = weights[i], activations[i]
        dZ = dA * slope(activations[i + 1])
        dW = {weight_gradient} / m
        db = dZ.sum({bias_gradient}) / m
        dA = {input_gradient}
        {update_weight}
        {update_bias}
""",
    "class": """\
class Layer:
    def __init__(self, n_in, n_out):
        self.W = {draw} * 0.1
        self.b = np.zeros({bias_shape})

    def forward(self, A):
        self.input = A
        Z = {product} + self.b
        self.output = activate(Z)
        return self.output

    def backward(self, dA):
        dZ = dA * slope(self.output)
        dW = {weight_gradient} / m
        db = np.mean(dZ, {bias_gradient})
        dA = {input_gradient}
        {update_weight}
        {update_bias}
        return dA


layers = [Layer(sizes[i], sizes[i + 1]) for i in range(len(sizes) - 1)]
for epoch in range({epochs}):
    A = X
    for layer in layers:
        A = layer.forward(A)
    dA = A - Y
    for layer in layers[::-1]:
        dA = layer.backward(dA)
""",
}


class Program(NamedTuple):
    source: str
    layout: str
    style: str
    depth: int
    mutation: str  # the mutated slot, or ""


def generate_program(seed):
    rng = random.Random(seed)
    layout, style, depth = rng.choice(LAYOUTS), rng.choice(STYLES), rng.randint(1, 8)
    # Mostly distinct sizes; else few, so that equal sizes and 1s hide bugs as they do in real code.
    *sizes, m = (
        rng.sample(range(2, 40), depth + 2) if rng.random() < 0.7 else rng.choices((1, 2, 3, 5), k=depth + 2)
    )
    if rng.random() < 0.25:
        sizes[-1] = 1
    mutation = rng.choice(list(SLOTS[layout])) if rng.random() < 0.5 else ""
    texts = {
        slot: rng.choice(wrong) if slot == mutation else right
        for slot, (right, *wrong) in SLOTS[layout].items()
    }
    if layout == "rows" and not mutation.startswith("bias"):
        flat = rng.random() < 0.5
        texts["bias_shape" if flat else "bias_gradient"] = "{n_out}" if flat else "axis=0, keepdims=True"

    key = rng.choice(KEYS)
    names = {"n_in": "n_in", "n_out": "n_out", "W": "self.W" if style == "class" else "W", "A": "A"}
    if style == "dict":
        names = {
            "n_in": "sizes[l - 1]",
            "n_out": "sizes[l]",
            "W": f"p[{key.format('W')}]",
            "A": "cache[l - 1]",
        }
    spelling = rng.choice(PRODUCTS)
    for slot, text in texts.items():
        own = {**names, "A": "self.input"} if style == "class" and slot != "product" else names
        operands = text.format(**own).split("|")
        texts[slot] = spelling.format(*operands) if len(operands) == 2 else operands[0]

    update = rng.choice(("{0} -= 0.1 * {1}", "{0} = {0} - 0.1 * {1}"))
    activation, slope = rng.choice(ACTIVATIONS)
    source = (HEAD + BODIES[style]).format(
        **texts,
        sizes=sizes,
        m=m,
        epochs=rng.choice((2, 3, 5)),
        activation=activation,
        slope=slope,
        draw=rng.choice(DRAWS).format(texts["weight_shape"]),
        W_key=key.format("W"),
        b_key=key.format("b"),
        update_both=update.format("p[name]", 'grads["d" + name]'),
        update_weight=update.format("self.W" if style == "class" else "weights[i]", "dW"),
        update_bias=update.format("self.b" if style == "class" else "biases[i]", "db"),
    )
    return Program(source, layout, style, depth, mutation)


def find_failing_line(source):
    """Run `source`, and return the line at which NumPy raises, or None."""
    try:
        exec(compile(source, "<generated>", "exec"), {"__name__": "__main__"})
    except ValueError as error:
        line, frame = None, error.__traceback__
        while frame:
            line = frame.tb_lineno if frame.tb_frame.f_code.co_filename == "<generated>" else line
            frame = frame.tb_next
        return line
    return None
