"""Errors in the command line or the configuration."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


class UsageError(Exception):
    """Bad usage or bad configuration. The message is for the user, and the exit status is 2."""


def describe_unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Return the message for the unknown `name`, with the closest of the `known` names."""
    nearest = get_close_matches(name, sorted(known), n=1, cutoff=0.0)
    return f"unknown {kind} `{name}`; did you mean `{nearest[0]}`?"
