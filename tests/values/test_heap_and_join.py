import random

import pytest

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import allocate_id
from shapelint.ops.context import ShapeContext
from shapelint.values.arrays import Array
from shapelint.values.containers import Dict, List, create_exact_items
from shapelint.values.heap import ABSENT, Heap, HeapObject
from shapelint.values.objects import Class, Instance


def create_array(*sizes):
    return Array(tuple(map(SymbolicInt, sizes)), "f")


def generate_value(generator, depth=2):
    choice = generator.randrange(7 if depth else 5)
    if choice < 5:
        sizes = [generator.randint(1, 3) for _ in range(generator.randint(1, 2))]
        return [None, float(sizes[0]), "abc"[: sizes[0]], SymbolicInt(sizes[0]), create_array(*sizes)][choice]
    members = [generate_value(generator, depth - 1) for _ in range(generator.randint(1, 2))]
    return tuple(members) if choice == 5 else List(create_exact_items(members))


@pytest.mark.parametrize("seed", range(20))
def test_roll_back_restores_the_state_at_each_checkpoint(seed):
    generator, heap, objects, snapshots = random.Random(seed), Heap(), [HeapObject()], []
    for _ in range(200):
        action = generator.random()
        if action < 0.1:
            objects.append(HeapObject())
        elif action < 0.25:
            snapshots.append((heap.mark(), list(map(dict, objects))))
        elif action < 0.3 and snapshots:
            heap.compact(snapshots[-1][0], heap.changes(snapshots[-1][0]))
        elif action < 0.4 and snapshots:
            checkpoint, expected = snapshots.pop()
            heap.roll_back(checkpoint)
            del objects[len(expected) :]
            assert objects == expected
        else:
            heap.write(
                generator.choice(objects), generator.choice("abc"), generator.choice([ABSENT, 1.0, 2.0])
            )


def test_changes_have_the_first_old_value_and_omit_newer_objects():
    heap, owner = Heap(), HeapObject()
    checkpoint = heap.mark()
    for target, value in (owner, 1.0), (owner, 2.0), (HeapObject(), 3.0):
        heap.write(target, "x", value)
    assert list(heap.changes(checkpoint).values()) == [(owner, "x", ABSENT, 2.0)]


@pytest.mark.parametrize("seed", range(5))
def test_join_subsumes_both_operands(seed):
    generator, joiner = random.Random(seed), ShapeContext().joiner
    for _ in range(300):
        operands = generate_value(generator), generate_value(generator)
        joined = joiner.join(*operands)
        assert all(joiner.is_subsumed_by(joined, operand, allocate_id()) for operand in operands)


def test_join_keeps_only_the_dimensions_that_agree():
    context = ShapeContext()
    joined = context.joiner.join(create_array(32, 10), create_array(8, 10))
    assert list(map(context.value, joined.shape)) == [None, 10]


def test_joined_dict_may_alias_both_operands():
    first, second = Dict(), Dict()
    assert list(map(id, ShapeContext().joiner.join(first, second).may_alias)) == [id(first), id(second)]


@pytest.mark.parametrize(("size", "expected"), [(3, True), (4, False)])
def test_cyclic_objects_are_compared_by_their_shapes(size, expected):
    cls = Class("Node", None)
    old, new = Instance(cls), Instance(cls)
    old.update(parent=old, data=create_array(3))
    new.update(parent=new, data=create_array(size))
    assert ShapeContext().joiner.is_subsumed_by(old, new, allocate_id()) is expected
