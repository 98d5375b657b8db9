"""The length and alphabet size of a text file, which size the layers of a character-level model."""

import io

from shapelint.datafiles.streams import MIB, BoundedFile, DataFileError
from shapelint.ir.data import CorpusInfo
from shapelint.limits import LIMITS


def read_corpus(
    file: BoundedFile, encoding: str = "utf-8", translates_newlines: bool = True, is_lowercase: bool = False
) -> CorpusInfo:
    """`is_lowercase` describes `text.lower()` instead of the text."""
    stream = io.TextIOWrapper(file, encoding, newline=None if translates_newlines else "")  # type: ignore[type-var]
    length, alphabet = 0, set[str]()
    while chunk := stream.read(MIB):
        chunk = chunk.lower() if is_lowercase else chunk
        length += len(chunk)
        if length > LIMITS.max_corpus_characters:
            raise DataFileError(
                f"is longer than the limit of {LIMITS.max_corpus_characters // MIB} Mi characters"
            )
        alphabet.update(chunk)
    return CorpusInfo(length, len(alphabet))
