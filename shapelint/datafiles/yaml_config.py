"""YAML files, through PyYAML's safe loader. Its C version is not used, since deep nesting crashes it."""

import yaml

from shapelint.datafiles.streams import MAX_CONFIG_BYTES, BoundedFile, DataFileError
from shapelint.datafiles.summary import Summarizer
from shapelint.ir.data import Content
from shapelint.limits import LIMITS


def read_yaml(file: BoundedFile, encoding: str = "utf-8") -> Content:
    loader = yaml.SafeLoader(file.read_text(MAX_CONFIG_BYTES, encoding))
    root = loader.get_single_node()
    if root is None:
        return None
    _check_expanded_size(root)
    return Summarizer().summarize(loader.construct_document(root))


def _check_expanded_size(root: yaml.Node) -> None:
    """The constructor copies the entries behind each `<<` key, which can grow exponentially."""
    nodes = [root]
    for node in nodes:
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            nodes += (child for entry in node.value for child in entry)
        if len(nodes) > LIMITS.max_expanded_nodes:
            raise DataFileError(f"expands to more than the limit of {LIMITS.max_expanded_nodes:,} values")
