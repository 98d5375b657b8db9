"""The parsers for shape annotations in comments, docstrings and type annotations."""

from shapelint.syntax.annotations import parse_annotation_shape
from shapelint.syntax.comments import parse_comment_shape, parse_signature_comment, parse_target_shapes
from shapelint.syntax.docstrings import parse_docstring_shapes

__all__ = [
    "parse_annotation_shape",
    "parse_comment_shape",
    "parse_docstring_shapes",
    "parse_signature_comment",
    "parse_target_shapes",
]
