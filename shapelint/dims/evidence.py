"""How well a size or a rank is known. Severity, coverage and fix safety are derived from it."""

from enum import IntEnum


class Evidence(IntEnum):
    """Ordered from weakest to strongest, so `min` gives the evidence of a computed value."""

    ASSUMED = 0  # a guessed rank, or an operand that was presumed not to broadcast
    DERIVED = 1  # an unknown size or rank that its first use bound
    INDEPENDENT = 2  # a size that an interface lets its caller choose
    DECLARED = 3  # a `# shape:` comment, an annotation or an assert
    RUNTIME = 4  # a live value in an IPython kernel
    FILE = 5  # the header of a data file, or a config value
    SOURCE = 6  # a literal

    @property
    def supports_safe_fix(self) -> bool:
        return self >= Evidence.DECLARED
