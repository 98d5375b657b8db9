"""Creates the edits that add `# shape:` comments to assignments."""

from collections.abc import Iterator, Mapping, Sequence

from shapelint.findings.model import Edit, Location, get_location
from shapelint.findings.shape_text import format_tuple
from shapelint.ir import nodes

type CommentShape = Sequence[int | str | None]  # None is any size


def create_comment_edits(module: nodes.Module, shapes: Mapping[Location, CommentShape]) -> list[Edit]:
    """Return an insertion for each assignment in `module` that has a target whose location is in `shapes`.

    An assignment is skipped if it has a `# shape:` comment, or if another statement follows on its last line.
    """
    edits = []
    for node in module.walk():
        if isinstance(node, nodes.Assign):
            target_shapes = [shapes.get(get_location(target)) for target in _flatten_targets(node.targets[0])]
            if any(shape is not None for shape in target_shapes) and (offset := _find_comment_offset(node)):
                text = ", ".join(map(_format_shape, target_shapes))
                edits.append(
                    Edit(get_location(nodes.Comment(node.source, offset, offset)), "", f"  # shape: {text}")
                )
    return sorted(edits)


def _find_comment_offset(node: nodes.Assign) -> int | None:
    """Return the offset of the end of the assignment's last line, before any trailing whitespace."""
    rest_of_line = node.source.text[node.end :].partition("\n")[0]
    if node.comment is None:
        is_free = not rest_of_line.strip(" \t;")
    else:
        is_free = not any(remark.lstrip().startswith("shape:") for remark in node.comment.text.split("#"))
    return node.end + len(rest_of_line.rstrip()) if is_free else None


def _flatten_targets(target: nodes.Node) -> Iterator[nodes.Node]:
    if isinstance(target, nodes.Display):
        for item in target.items:
            yield from _flatten_targets(item)
    else:
        yield target


def _format_shape(shape: CommentShape | None) -> str:
    return "_" if shape is None else format_tuple("?" if size is None else size for size in shape)
