"""JAX calls against the real library, through `jax.eval_shape`."""

import os
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from dialect_support import assert_matches_library
from ops_cases import CASES
from ops_draws import Draw
from ops_harness import ShapeFunctionCall, describe_value

from shapelint.ops.errors import MismatchError
from shapelint.ops.jax import lax, nn
from shapelint.values.arrays import Array

TRIALS = int(os.environ.get("SHAPELINT_TRIALS", "60")) // 60
PRELUDE = """import jax, jax.numpy as jnp, numpy as np
from functools import partial
from typing import NamedTuple
from jax import grad, lax, nn, random, tree, value_and_grad, vmap
key, x, w = random.key(0), jnp.ones((8, 4)), jnp.ones((4, 3))
params = {"w": w, "layers": [jnp.ones((3, 3)), None]}
class Layer(NamedTuple):
    w: jax.Array
    b: jax.Array
stacked = Layer(jnp.ones((5, 4, 4)), jnp.ones((5, 4)))
@jax.tree_util.register_pytree_node_class
class Dense:
    def __init__(self, w):
        self.w = w
    def tree_flatten(self):
        return [self.w], None
    @classmethod
    def tree_unflatten(cls, aux, children):
        return cls(*children)
    @partial(jax.jit, static_argnums=())
    @partial(vmap, in_axes=(None, 0))
    def __call__(self, row):
        return jnp.outer(row, self.w[0])
def add_in_place(a, b):
    a += b
    return a"""
EXPRESSIONS = (
    """
jnp.dot(x, w, precision="highest")
jnp.dot(w, x)
x[100]
x[0, 0, 0]
x.mean(axis=[0], keepdims=True)
add_in_place(jnp.ones(4), x)
add_in_place(jnp.ones(3), x)
jax.block_until_ready(x)
x.at[0].set(jnp.ones(4))
x.at[0].set(jnp.ones(8))
x.at[:, ::2].add(jnp.ones((8, 2)))
x.at[jnp.arange(3), 0].multiply(jnp.ones(4))
x.at[1:3].get()
jax.scipy.special.logsumexp(x, axis=1)
nn.softmax(x, axis=2)
nn.log_softmax(x) + nn.standardize(x, 0)
nn.logsumexp(x, -1, keepdims=True)
nn.one_hot(jnp.arange(8), 10)
nn.one_hot(jnp.zeros((8, 2), int), num_classes=10, axis=0)
nn.glu(x)
nn.glu(w)
nn.dot_product_attention(jnp.ones((2, 7, 4, 6)), jnp.ones((2, 9, 2, 6)), jnp.ones((2, 9, 2, 6)))
nn.dot_product_attention(jnp.ones((2, 7, 4, 6)), jnp.ones((2, 9, 2, 5)), jnp.ones((2, 9, 2, 5)))
nn.initializers.zeros(key, (2, 3)) + nn.initializers.normal(stddev=0.1)(key, (2, 3))
random.split(key)
random.split(random.fold_in(random.PRNGKey(0), 1), 5)
random.normal(key, (3, 4)) + random.gumbel(key, (4,)) + random.uniform(key, (3, 1), minval=-1.0)
random.normal(key, 3, 4)
random.truncated_normal(key, -2, 2, (3, 4))
random.bernoulli(key, x)
random.bernoulli(key, x, (3,))
random.randint(key, (5,), 0, 3)
random.categorical(key, x)
random.categorical(key, x, axis=0)
random.permutation(key, 6)
random.permutation(key, x, axis=1)
random.choice(key, x, (2,))
lax.select(x > 0, x, lax.stop_gradient(x))
lax.top_k(x, 2)[1]
lax.top_k(x, 5)[1]
lax.dynamic_slice(x, (0, 0), (2, 3))
lax.dynamic_slice(x, (0,), (2, 3))
lax.dynamic_slice(x, (0, 0), (2, 5))
lax.dynamic_slice_in_dim(x, 1, 2, axis=1)
lax.dynamic_update_slice(x, w, (0, 0))
lax.dynamic_update_slice(w, x, (0, 0))
lax.dynamic_update_slice_in_dim(x, jnp.ones(4), 0, 0)
lax.conv(jnp.ones((2, 3, 9, 8)), jnp.ones((5, 3, 4, 3)), (2, 1), "VALID")
lax.conv(jnp.ones((2, 3, 9, 8)), jnp.ones((3, 5, 4, 3)), (2, 1), "VALID")
lax.conv_general_dilated(jnp.ones((2, 9, 8, 3)), jnp.ones((4, 3, 3, 5)), (2, 3), "SAME", NHWC)
lax.conv_general_dilated(jnp.ones((2, 9, 8, 3)), jnp.ones((4, 3, 3, 5)), (2, 1), [(1, 0), (2, 2)], NHWC)
lax.reduce_window(jnp.ones((2, 9, 8, 3)), 0.0, lax.add, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
lax.reduce_window(x, 0.0, lax.add, (1, 2, 2), (1, 2, 2), "SAME")
lax.max(lax.sub(x, x), lax.neg(jnp.bfloat16(x).astype(x.dtype)))
jnp.where(x > 0, x, jnp.finfo(x.dtype).min)
jax.jit(jax.checkpoint(lambda a: a @ w))(x)
grad(lambda p: (x @ p["w"]).sum())(params)["layers"][0]
grad(lambda p: x @ p["w"])(params)["w"]
grad(lambda p: (x @ p["w"].T).sum())(params)["w"]
grad(lambda a, b: (a @ b).sum(), argnums=(0, 1))(x, w)[1]
grad(lambda a: (a.sum(), a.T), has_aux=True)(x)[1]
value_and_grad(lambda a, b: ((a @ b).sum(), a @ b), 1, has_aux=True)(x, w)[0][1]
grad(lambda layer: layer(x).sum())(Dense(w)).w
Dense(w)(x)
vmap(lambda row: row @ w)(x)
vmap(lambda row: row @ w, in_axes=1)(x)
vmap(jnp.dot, in_axes=(0, None), out_axes=-1)(x, w)
vmap(jnp.dot, in_axes=(0, None, None))(x, w)
vmap(jnp.outer)(x, w)
vmap(jnp.outer, [1, 0])(x, w)
vmap(vmap(lambda a: a * jnp.ones(2)))(x)
vmap(lambda p: p["a"] * p["b"], in_axes=({"a": 0, "b": None},))({"a": x, "b": w.T})
vmap(lambda row: (row, w), out_axes=(1, None))(x)[1]
vmap(lambda row, scale: row * scale)(x, scale=jnp.ones(8))
vmap(lambda a: a, in_axes=2)(x)
vmap(lambda k: random.normal(k, (2,)))(random.split(key, 5))
vmap(grad(lambda b, row: (row @ b).sum()), (None, 0))(w, x)
lax.scan(lambda h, layer: (h @ layer.w + layer.b, h[0]), x, stacked)[0]
lax.scan(lambda h, layer: (h @ layer.w + layer.b, h[0]), x, stacked)[1]
lax.scan(lambda h, row: (h @ w, None), x, x)[0]
lax.scan(lambda h, row: (h + row, None), 0.0, x)[0]
lax.scan(lambda count, _: (count + 1, w), 0, None, length=6)[1]
lax.scan(lambda h, row: (h, row), 0, x, length=6)[1]
lax.map(lambda row: row @ w, x)
lax.fori_loop(0, 3, lambda i, a: a.at[i].set(0.0), x)
lax.fori_loop(0, 3, lambda i, a: a.T, x)
lax.while_loop(lambda c: c[0] < 3, lambda c: (c[0] + 1, c[1] * 2), (0, x))[1]
lax.cond(True, lambda a: a + 1, lambda a: a * 2, x)
lax.cond(True, lambda a: a, lambda a: a.T, x)
lax.switch(0, [jnp.sin, jnp.cos, jnp.tan], x)
tree.map(lambda a, b: (a - b).T, params, params)["w"]
tree.map(lambda a: a @ w.T, params)["layers"][0]
tree.map(lambda a: a @ w, params)["w"]
jax.tree_util.tree_map(lambda *leaves: jnp.stack(leaves), stacked, stacked).b
tree.leaves(params)[0]
tree.unflatten(tree.flatten(params)[1], [x, x.T])["w"]
""".replace("NHWC", 'dimension_numbers=("NHWC", "HWIO", "NHWC")')
    .strip()
    .splitlines()
)
EXPRESSIONS += [f"nn.{name}(x)" for name in nn.ACTIVATIONS.split()]
EXPRESSIONS += [f"lax.{name}(x)" for name in lax.UNARY.split()]
EXPRESSIONS += ["lax.pow(x, 2)", "lax.integer_pow(x, 2)", "lax.complex(x, x)"]
EXPRESSIONS += [f"x.at[0].{name}(2.0)" for name in lax.UPDATES.split()]
EXPRESSIONS += [f"nn.initializers.{name}()(key, (4, 3))" for name in ("orthogonal", "he_normal")]
NUMPY_CASES = [
    (name, case)
    for case in CASES
    for name in case.dotted_names[:2]
    if name.count(".") == 1
    and name != "numpy.broadcast_shapes"
    and callable(getattr(jnp, name.removeprefix("numpy."), None))
]


@cache
def get_namespace():
    namespace = {}
    exec(PRELUDE, namespace)
    return namespace


def compute_shape(expression):
    return jax.eval_shape(lambda: eval(expression, get_namespace())).shape


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_call_matches_jax(expression):
    assert_matches_library(PRELUDE, expression, compute_shape)


def test_each_initializer_exists():
    assert [name for name in nn.INITIALIZERS.split() if not hasattr(jax.nn.initializers, name)] == []


def evaluate_in_jax(name, args, kwargs):
    """Return arrays of the shapes that `jax.numpy` gives, or None if it rejects the call."""
    try:
        result = jax.eval_shape(lambda: getattr(jnp, name.removeprefix("numpy."))(*args, **kwargs))
    except Exception:
        return None
    return jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), result)


def test_numpy_shape_functions_hold_for_jax_numpy():
    """Whatever `jax.numpy` accepts gets no finding and no wrong shape. Each case gets TRIALS calls."""
    failures, exact_count = [], 0
    for name, case in NUMPY_CASES:
        for seed in range(TRIALS):
            args, kwargs = Draw(f"{name} {seed}").arguments(case.arguments)
            if "matrix" in str(describe_value(args)) or (real := evaluate_in_jax(name, args, kwargs)) is None:
                continue
            run = ShapeFunctionCall()
            run.cx.record_import("jax")
            try:
                result = run.call(name, *args, **kwargs)
                assert not isinstance(result, MismatchError), result.message
                if isinstance(result, Array):
                    result.as_size = None  # `eval_shape` computes no values
                exact_count += run.check(result, real)
            except AssertionError as error:
                failures.append(
                    f"{name}{describe_value(args)} {describe_value(kwargs)}: {describe_value(real)}, {error}"
                )
    assert not failures, "\n".join(failures)
    assert exact_count >= 0.4 * TRIALS * len(NUMPY_CASES)
