"""The string that `read()` returns for a text file: its length, and its number of distinct characters."""

from shapelint.dims.dim import ONE
from shapelint.interp.files.contents import create_file_dim
from shapelint.interp.files.handles import FileContents
from shapelint.interp.files.sources import FromDisk, read_file
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import GET_ATTRIBUTE, ITERATE
from shapelint.values.arrays import Unknown
from shapelint.values.containers import IterableValue, UnknownStr
from shapelint.values.heap import Value
from shapelint.values.objects import create_constant_function
lazy from shapelint.ir.data import CorpusInfo


class _LowercaseText(Unknown):
    """The result of `contents.lower()`."""

    __slots__ = ("contents",)

    def __init__(self, contents: FileContents) -> None:
        super().__init__(contents.site, contents.reason, contents.library)
        self.contents = contents


@GET_ATTRIBUTE.register(FileContents)
def _get_contents_attribute(vm: Interpreter, contents: FileContents, name: str) -> Value:
    return (
        create_constant_function(_LowercaseText(contents))
        if name == "lower"
        else GET_ATTRIBUTE[Unknown](vm, contents, name)
    )


@ITERATE.register(FileContents, _LowercaseText)
def _iterate_characters(vm: Interpreter, text: FileContents | _LowercaseText) -> IterableValue:
    source = text.source if isinstance(text, FileContents) else text.contents.source
    if source.encoding and source.position == 0:
        options = {"encoding": source.encoding, "translates_newlines": source.translates_newlines}
        result = read_file(vm, source, "corpus", options | {"is_lowercase": isinstance(text, _LowercaseText)})
        if isinstance(result, FromDisk) and isinstance(corpus := result.content, CorpusInfo):
            characters = IterableValue(
                create_file_dim(vm, corpus.length, result.data_path), lambda _: UnknownStr(ONE)
            )
            characters.distinct_count = create_file_dim(vm, corpus.alphabet_size, result.data_path)
            return characters
    return ITERATE[Unknown](vm, text)
