"""Derives `# shape:` comments for loaded data from the shapes of a real run."""

from collections.abc import Iterable, Iterator, Sequence

from shapelint.analysis.load_sites import select_load_sites
from shapelint.analysis.merge import get_sort_key
from shapelint.findings.model import get_location
from shapelint.interp.events import AssignmentEvent
from shapelint.ir import nodes
from shapelint.ir.loader import Loader
from shapelint.project.shape_comments import CommentShape, create_comment_edits
from shapelint.reference.child_process import ShapeObservation
from shapelint.reference.results import Position, Shape, Suggestion
from shapelint.values.arrays import Call


def has_shape_comment(statement: nodes.Node) -> bool:
    comment = statement.comment if isinstance(statement, nodes.Assign) else None
    return comment is not None and "shape:" in comment.text


def suggest_annotations(
    path: str,
    loader: Loader,
    assignments: Sequence[AssignmentEvent],
    observations: Iterable[ShapeObservation],
) -> Iterator[Suggestion]:
    """Yield a comment for each statement at which the script `path` loads data of unknown shape.

    A function that has several callers, or is in another file, may load other data in another call. So its
    result is annotated instead, where a caller assigns it.
    """
    shapes = dict(_merge_observations(observations))
    call_chains: dict[nodes.Node, set[tuple[nodes.Node | None, ...]]] = {}
    for assignment in assignments:
        call_chains.setdefault(assignment.statement, set()).add(tuple(_iter_call_sites(assignment.call)))

    def can_annotate(assignment: AssignmentEvent) -> bool:
        statement = assignment.statement
        has_one_caller = statement.source.path == path and len(call_chains[statement]) == 1
        return (
            isinstance(statement, nodes.Assign)
            and (assignment.call is None or has_one_caller)
            and get_sort_key(get_location(assignment.target)) in shapes
        )

    for statement in dict.fromkeys(event.statement for event in select_load_sites(assignments, can_annotate)):
        assert isinstance(statement, nodes.Assign)
        target = statement.targets[0]
        locations = (get_location(node) for node in target.walk())
        target_shapes = {
            location: shapes[get_sort_key(location)]
            for location in locations
            if get_sort_key(location) in shapes
        }
        for edit in create_comment_edits(loader.load(statement.source.path), target_shapes):
            yield Suggestion(get_location(target), target.text, edit)


def _iter_call_sites(call: Call | None) -> Iterator[nodes.Node | None]:
    while call:
        yield call.site
        call = call.caller


def _merge_observations(observations: Iterable[ShapeObservation]) -> Iterator[tuple[Position, CommentShape]]:
    """Yield the shape of each target that always had one rank above 0, with None for a size that varied."""
    by_target: dict[Position, list[Shape]] = {}
    for observation in observations:
        by_target.setdefault(get_sort_key(observation.location), []).append(observation.shape)
    for position, shapes in by_target.items():
        if shapes[0] and len(set(map(len, shapes))) == 1:
            axes = zip(*shapes, strict=True)
            yield position, tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in axes)
