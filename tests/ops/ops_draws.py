"""Random arguments. A case is the text of a call's arguments, in which each name is a member of Draw."""

import random
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    names: str  # as for `shape_function`
    arguments: str
    exact: float = 0.8  # the share of calls that must get the exact shape, or the error
    modes: str = "numbers symbols unranked"
    prefix: str = "numpy"
    since: str = "1.26.0"

    @property
    def dotted_names(self):
        return [
            f"numpy.ndarray{n}" if n.startswith(".") else f"{self.prefix}.{n}" for n in self.names.split()
        ]


class SizeArgument(int):
    """An int that a symbolic call may replace with a symbol."""


VALUES = np.random.default_rng(0).uniform(0.1, 0.9, 50_000)


@cache
def _compile_arguments(text):
    return compile(f"collect({text})", "<case>", "eval")


class Draw:
    """`a` is the same array throughout a call. Every other name is drawn afresh at each use."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def __getitem__(self, name):
        if name not in vars(self) and not hasattr(type(self), name):
            raise KeyError(name)
        return getattr(self, name)

    def __setitem__(self, name, value):
        setattr(self, name, value)

    def arguments(self, text):
        return eval(
            _compile_arguments(text), {"np": np, "s_": np.s_, "collect": lambda *a, **k: (a, k)}, self
        )

    def pick(self, *options):
        return self.random.choice(options)

    def between(self, low, high):
        return self.random.randint(low, high)

    def rarely(self):
        return self.random.random() < 0.15

    @property
    def flag(self):
        return self.pick(False, True)

    @property
    def n(self):
        return SizeArgument(self.between(1, 4))

    @property
    def size(self):
        """It may be zero, or negative."""
        return self.pick(0, -2) if self.rarely() else self.n

    def sizes(self, low=0, high=3):
        return tuple(self.n for _ in range(self.between(low, high)))

    @property
    def shape(self):
        sizes = [self.size for _ in range(self.between(0, 3))]
        return self.pick(tuple(sizes), sizes, self.size)

    def of(self, *shape):
        start = self.between(0, 999)
        return VALUES[start : start + int(np.prod(shape))].reshape(shape).copy()

    def rank(self, low=0, high=3):
        return self.of(*self.sizes(low, high))

    def ints(self, array, below=3):
        return np.asarray(array * below).astype(int)

    def mask(self, array):
        return np.asarray(array > 0.5)

    @cached_property
    def a(self):
        return self.rank(0, 0) if self.random.random() < 0.05 else self.rank(1, 4)

    @cached_property
    def m(self):
        """A matrix, the same throughout a call."""
        return np.asmatrix(self.rank(2, 2))

    def near(self, shape):
        """Usually the same shape."""
        shape = [*map(SizeArgument, shape)]
        if self.rarely():
            if shape and self.flag:
                shape[self.random.randrange(len(shape))] = self.n
            else:
                shape = self.pick(shape[1:], [self.n, *shape])
        return tuple(shape)

    def like(self, *shape):
        return self.of(*self.near(shape))

    def fitting(self, shape):
        """It usually broadcasts to the shape."""
        return self.like(*(self.pick(size, size, 1) for size in shape[self.pick(0, 0, 1, 2) :]))

    @property
    def b(self):
        return self.fitting(self.a.shape)

    @property
    def twin(self):
        return self.like(*self.a.shape)

    def axis_of(self, rank):
        return self.pick(rank, -rank - 1) if not rank or self.rarely() else self.between(-rank, rank - 1)

    @property
    def axis(self):
        return self.axis_of(self.a.ndim)

    @property
    def axes(self):
        return self.pick(None, self.axis, self.axis, (self.axis,), (self.axis, self.axis))

    @property
    def order(self):
        axes = self.random.sample(range(self.a.ndim), self.a.ndim)
        return self.pick(axes[1:], [*axes, 0]) if self.rarely() else tuple(axes)

    @property
    def reshaping(self):
        sizes = self.random.sample(self.a.shape, self.a.ndim)
        if len(sizes) > 1 and self.flag:
            sizes[:2] = [sizes[0] * sizes[1]]
        sizes = [*self.near(sizes)]
        for _ in range(self.pick(0, 0, 1, 1, 1, 2) if sizes else 0):
            sizes[self.random.randrange(len(sizes))] = -1
        return tuple(sizes)

    @property
    def factor(self):
        """It usually multiplies `a` from the right."""
        inner = self.a.shape[-1:]
        return self.like(*self.pick(inner, (*inner, self.n), (*self.a.shape[-3:-2], *inner, self.n)))

    @property
    def square(self):
        n = self.n
        return self.like(*self.sizes(0, 1), n, n)

    @property
    def contraction(self):
        """The arguments of an einsum that usually works."""
        sizes = dict(zip("ijkB", self.sizes(4, 4), strict=True))
        batch = self.sizes(0, 2)
        terms, operands = [], []
        for _ in range(self.between(1, 3)):
            labels = self.random.choices("ijkB", k=self.between(0, 3))
            shape = [1 if self.random.random() < 0.05 else sizes[label] for label in labels]
            if self.rarely():
                place = self.between(0, len(labels))
                labels.insert(place, "...")
                shape[place:place] = batch[self.between(0, 1) :]
            terms.append("".join(labels))
            operands.append(self.like(*shape))
        used = sorted(set("".join(terms).replace(".", "")) | ({"z"} if self.rarely() else set()))
        output = self.random.sample(used, self.between(0, len(used))) + self.pick([], ["..."])
        self.random.shuffle(output)
        return self.pick(",", ", ").join(terms) + self.pick("", "->" + "".join(output)), *operands

    def parts(self, axis):
        """Arrays that usually differ from `a` along that axis alone."""
        shape = self.a.shape
        others = [
            self.like(*(self.n if i == axis % len(shape) else size for i, size in enumerate(shape)))
            for _ in range(self.between(0, 2))
        ]
        return self.pick(tuple, list)([self.a, *others])

    @property
    def span(self):
        start, stop = (self.pick(None, self.between(-5, 5)) for _ in range(2))
        return slice(start, stop, self.pick(None, None, 1, 2, 3, -1, -2))

    def span_within(self, length):
        start = self.between(0, length - 1)
        stop = self.between(start + 1, length)
        return slice(
            self.pick(None, SizeArgument(start), start - length),
            self.pick(None, SizeArgument(stop), stop - length or None),
            self.pick(None, None, 2, 3, -1),
        )

    def key(self, shape, within=False):
        """`within` keeps slices inside their axes, as the shape functions assume for symbolic sizes."""
        items, rest = [], [*shape, 1] if self.rarely() else [*shape]
        while rest and (not items or not self.rarely()):
            length = rest.pop(0)
            span = self.span_within(length) if within else self.span
            positions = self.pick(self.ints(self.rank(0, 2), 1)[()], [0, self.axis_of(length)], range(self.n))
            mask = self.like(length, *rest[: self.between(0, 1)])
            mask = np.asarray(mask == mask.max())  # one hit, so that no error depends on the data
            if self.rarely():
                items.append(None if any(item is ... for item in items) else self.pick(None, ...))
            items.append(self.pick(span, span, span, slice(None), self.axis_of(length), positions, mask))
        return items[0] if len(items) == 1 and self.flag else tuple(items)

    @property
    def store(self):
        """A key without masks, and what usually fits there."""
        key = tuple(
            self.pick(self.span_within(size), 0, [0, 0]) for size in self.a.shape[: self.between(0, 3)]
        )
        value = self.fitting(self.a[key].shape)
        return key, self.pick(value, value[None])
