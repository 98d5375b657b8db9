"""Generated programs. Each function returns file contents by name."""

import json

LAYER_FUNCTIONS = '''

def initialize_{n}(sizes):
    """Weights and biases of one network."""
    rng = np.random.default_rng({n})
    p = {{}}
    for l in range(1, len(sizes)):
        p["W" + str(l)] = rng.normal(size=(sizes[l], sizes[l - 1])) * 0.1
        p["b" + str(l)] = np.zeros((sizes[l], 1))
    return p


def forward_{n}(p, X):
    A = X
    caches = []
    for l in range(1, len(p) // 2 + 1):
        Z = p["W" + str(l)] @ A + p["b" + str(l)]
        caches.append((A, Z))
        A = np.tanh(Z)
    return A, caches


def backward_{n}(p, caches, dA):
    grads = {{}}
    m = dA.shape[1]
    for l in reversed(range(1, len(caches) + 1)):
        A_prev, Z = caches[l - 1]
        dZ = dA * (1 - np.tanh(Z) ** 2)
        grads["W" + str(l)] = dZ @ A_prev.T / m
        grads["b" + str(l)] = np.sum(dZ, axis=1, keepdims=True) / m
        dA = p["W" + str(l)].T @ dZ
    return grads


def train_{n}(X, Y, sizes, epochs):
    p = initialize_{n}(sizes)
    for epoch in range(epochs):
        A, caches = forward_{n}(p, X)
        loss = np.mean((A - Y) ** 2)
        grads = backward_{n}(p, caches, A - Y)
        for key in p:
            p[key] -= 0.1 * grads[key]
        if epoch % 100 == 0:
            print(epoch, loss)
    return p


X = np.random.randn(2, 7)
Y = np.random.randn(1, 7)
model_{n} = train_{n}(X, Y, {sizes}, {epochs})
'''
IMPORT = "import numpy as np\n"


def create_network(line_count=200, layer_count=5, epoch_count=10):
    sizes = [2, *(3 + layer % 5 for layer in range(layer_count - 1)), 1]
    network_count = line_count // LAYER_FUNCTIONS.count("\n")
    parts = [LAYER_FUNCTIONS.format(n=n, sizes=sizes, epochs=epoch_count) for n in range(network_count)]
    return {"net.py": IMPORT + "".join(parts)}


def create_project(line_count):
    """Each script trains its own networks, and one from a module that all of them import."""
    (text,) = create_network().values()
    usage = "\nfrom shared import train_0 as train_shared\n\ntrain_shared(X, Y, [2, 4, 1], 10)\n"
    script_count = line_count // text.count("\n")
    return {"shared.py": text} | {f"net{number}.py": text + usage for number in range(script_count)}


def create_notebook(line_count):
    sources = create_network(line_count)["net.py"].split("\n\n\n")
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": source} for source in sources]
    return {"net.ipynb": json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})}


def create_fixable_network(line_count=200):
    return {"net.py": create_network(line_count)["net.py"].replace("A_prev.T", "A_prev", 1)}


def create_data_project(row_count, line_count=200):
    """The networks train on a CSV file of `row_count` rows."""
    text = create_network(line_count)["net.py"].replace("np.random.randn(2, 7)", "data[:2]")
    load = 'data = np.loadtxt("data.csv", delimiter=",").T\n'
    text = text.replace("np.random.randn(1, 7)", "data[2:]").replace(IMPORT, IMPORT + load)
    return {"net.py": text, "data.csv": "0.25,0.5,1\n" * row_count}


def create_call_chain(depth):
    functions = "".join(f"def f{n}(A):\n    return f{n + 1}(np.tanh(A @ W))\n" for n in range(depth))
    return {
        "net.py": f"{IMPORT}W = np.eye(3)\n{functions}def f{depth}(A):\n    return A\nf0(np.ones((7, 3)))\n"
    }


def create_branches(count):
    steps = "".join(f"if np.random.rand() > 0.5:\n    A = np.tanh(A @ W) + {n}\n" for n in range(count))
    return {"net.py": f"{IMPORT}W = np.eye(3)\nA = np.ones((7, 3))\n{steps}"}
