"""A key or column that a data file does not have. The interpreter reports it at the lookup."""

from shapelint.rules.text import RuleText

MISSING_KEY = RuleText(
    "missing-key",
    "error",
    "a key or column that the data or config file does not have",
    """
    The keys of an archive, a pickle or a config file, and the columns of a CSV file, are read from the file.
    A lookup of any other name, such as `np.load("weights.npz")["w1"]` for `W1`, raises KeyError. A lookup
    under an undecided condition, in a `try` block or in a function that nothing calls is not reported.
    """,
)
