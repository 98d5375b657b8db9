"""Normalizes a size that is described in words to an identifier."""

import re

from shapelint.ir.declared import Axis, MalformedShapeError

_SIZE_WORD = re.compile(
    r"(?i)(?:\b|_)(?:size|num|number|dim|dimension|dimensionality|len|length|count|batch|batchsize|feature|feat"
    r"|example|sample|step|timestep|time|seq|unit|neuron|node|class|classe|channel|height|width|depth|row|col"
    r"|column|hidden|input|output|vocab|head|embed|embedding|filter)s?(?:\b|_)"
)
_SYMBOL = r"(?:[^\W\d_]|[^\W\d]\w*_\w+|\w+\[[\w+-]+\]|\d+)"
_GLOSSED = (
    re.compile(rf"(?P<name>{_SYMBOL})\s*[=:]\s*\d+"),
    re.compile(r"(?P<name>\w+)\s*=\s*\d+"),
    re.compile(rf"(?!a )(?P<name>{_SYMBOL})(?:\s*[=:]\s*|\s+\(?)[a-zA-Z#]{{2}}[a-zA-Z .]*\)?"),
    re.compile(rf"[a-zA-Z# .]+(?:[=:]\s*|\s\(?)(?<!\sof\s)(?<!\sin\s)(?<!layer\s)(?P<name>{_SYMBOL})\)?"),
)
_NOT_A_SIZE = {"if", "or", "not", "else", "otherwise", "when", "see", "same", "is", "are", "and", "to", "as"}
_FILLERS = {"the", "a", "an", "of", "in", "total"}
_SYNONYMS = {
    **dict.fromkeys(("number", "num", "no", "nb", "nr", "#", "count"), "n"),
    **dict.fromkeys(("example", "samples", "sample", "instances", "observations"), "examples"),
    **dict.fromkeys(("neurons", "nodes"), "units"),
    **dict.fromkeys(("dimension", "dim", "dimensionality"), "size"),
    **dict.fromkeys(("this", "curr", "cur"), "current"),
    **dict.fromkeys(("prev", "preceding"), "previous"),
    "train": "training",
}


def has_size_word(text: str) -> bool:
    return bool(_SIZE_WORD.search(text))


def normalize_size_phrase(text: str) -> Axis:
    """Return "n_examples" for `number of examples`, and "m" for `m (number of examples)`."""
    words = [_SYNONYMS.get(word, word) for word in re.findall(r"#|[^\W_]+", text.lower())]
    if not words or _NOT_A_SIZE.intersection(words) or (words[0].isdigit() and "for" in words):
        raise MalformedShapeError(f"`{text}` is not a size")
    for pattern in _GLOSSED:
        if (glossed := pattern.fullmatch(text)) and (has_size_word(text) or "=" in text):
            return int(glossed["name"]) if glossed["name"].isdecimal() else glossed["name"]
    if all(re.fullmatch(_SYMBOL, word) for word in text.split()):
        raise MalformedShapeError(f"`{text}` needs a comma or an operator between its sizes")
    if not re.fullmatch(r"[^\W\d][\w .']*|#[\w .']*", text):
        return None  # words mixed with arithmetic, as in "size of layer l - 1"
    name = "_".join(word for word in words if word not in _FILLERS)
    name = re.sub(r"^(?:size|n_units)_(.+)", r"\1_size", name)
    return name.replace("training_examples", "examples") or None
