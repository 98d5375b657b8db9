"""The calling protocol of layers and estimators, which frameworks express only through method names.

A name selects what a synthetic entry point calls, and in which order. It is never evidence of a shape.
"""

import re
from enum import IntEnum
from functools import cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


class Stage(IntEnum):
    """The role of a function, in the order in which a framework calls them."""

    SETUP = 0
    FIT = 1
    FORWARD = 2
    BACKWARD = 3
    UPDATE = 4
    OTHER = 5


_SETUP_PREFIXES = ("init", "build", "setup", "compile", "prepare", "connect")
_STAGE_PREFIXES = {
    Stage.FIT: ("fit", "train"),
    Stage.BACKWARD: ("back", "bprop", "bwd"),
    Stage.FORWARD: ("forw", "feed", "fprop", "fwd", "propagat"),
    Stage.UPDATE: ("update", "step"),
}
_GRADIENT_PREFIXES = ("grad", "delta", "nabla", "deriv", "prime")
_INPUT_SHAPE_NAMES = frozenset(
    name
    for a in ("in", "input", "image")
    for b in ("shape", "dim", "dims", "size")
    for name in (a + b, b + a)
)
OUTPUT_SHAPE_ATTRIBUTES = ("output_shape", "out_shape", "outshape")
_UPSTREAM_PREFIXES = (*_GRADIENT_PREFIXES, "err", "upstream", "diff", "loss")
# `d` before one of these is a derivative, as in `dout`. Other words with a `d`, such as `data`, are not.
_DIFFERENTIATED = re.compile(r"d(?:[a-z]{0,2}|out\w*|loss|next|cost|top|logits?|values?|scores?|[a-z]d\w+)")


@cache
def split_words(identifier: str) -> tuple[str, ...]:
    """Return the lowercase words of a snake_case or camelCase identifier."""
    return tuple(word.lower() for word in _WORD.findall(identifier))


@cache
def get_stage(function_name: str) -> Stage:
    words = split_words(function_name)
    if function_name == "__call__":
        return Stage.FORWARD
    if "".join(words).startswith(_SETUP_PREFIXES):
        return Stage.SETUP
    stages = (
        stage for stage, prefixes in _STAGE_PREFIXES.items() if any(w.startswith(prefixes) for w in words)
    )
    return next(stages, Stage.OTHER)


def is_upstream_gradient(parameter_name: str) -> bool:
    """Return whether a backward pass takes the gradient of its output in this parameter."""
    return any(
        word.startswith(_UPSTREAM_PREFIXES) or word.endswith("grad") or _DIFFERENTIATED.fullmatch(word)
        for word in split_words(parameter_name)
    )


def is_input_shape(parameter_name: str) -> bool:
    """Return whether a layer is told the shape of its input in this parameter, as in Keras."""
    return "".join(split_words(parameter_name)) in _INPUT_SHAPE_NAMES


def is_output_shape(parameter_name: str) -> bool:
    words = set(split_words(parameter_name))
    return "shape" in words and not words.isdisjoint(("out", "output"))


def is_activation(name: str) -> bool:
    return any(word == "act" or word.startswith(("activat", "nonlin")) for word in split_words(name))


def is_initializer(parameter_name: str) -> bool:
    return any(word.startswith("init") for word in split_words(parameter_name))


def is_derivative_name(function_name: str) -> bool:
    return any(word.startswith(_GRADIENT_PREFIXES) for word in split_words(function_name))


def strip_role_words(function_name: str) -> tuple[str, ...]:
    """Return the words that a forward function shares with its backward function or its derivative."""
    roles = (
        *_STAGE_PREFIXES[Stage.FORWARD],
        *_STAGE_PREFIXES[Stage.BACKWARD],
        *_GRADIENT_PREFIXES,
        "prop",
        "pass",
    )
    return tuple(word for word in split_words(function_name) if not word.startswith(roles))


def get_differentiated_words(attribute_name: str) -> tuple[str, ...]:
    """Return `("w",)` for `dW`, `dw`, `grad_w` or `w_grad`, and `()` for a name that is no gradient's."""
    words = split_words(attribute_name)
    rest = tuple(word for word in words if word != "d" and not word.startswith(_GRADIENT_PREFIXES))
    if rest != words:
        return rest
    return (words[0][1:], *words[1:]) if words and words[0].startswith("d") else ()
