"""Collects the hits, counts and misses of a suite."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from checker import (
    CheckerError,
)
from corpus import (
    Row,
)


class Results:
    """Named hit rates and counts, and a description of each miss."""

    def __init__(self) -> None:
        self.rates: dict[str, list[bool]] = defaultdict(list)
        self.counts: dict[str, float] = {"failures": 0}
        self.misses: list[str] = []

    def add_rate(self, name: str, is_hit: bool, *groups: str) -> None:
        for key in (name, *(f"{name}.{group}" for group in groups)):
            self.rates[key].append(is_hit)

    def add_count(self, name: str, descriptions: list[str]) -> None:
        self.counts[name] = self.counts.get(name, 0) + len(descriptions)
        self.misses += [f"{name}: {description}" for description in descriptions]

    def compute_metrics(self) -> dict[str, float]:
        return {name: 100 * sum(hits) / len(hits) for name, hits in self.rates.items()} | self.counts


def map_parallel(
    function: Callable[[Row], Any], items: list[Row], results: Results, jobs: int
) -> list[tuple[Row, Any]]:
    """Pair each item with `function(item)`, or with None where the checker failed."""

    def call_safely(item: Row) -> tuple[Any, list[str]]:
        try:
            return function(item), []
        except CheckerError as error:
            return None, [f"{item['id']} {error}"]

    with ThreadPoolExecutor(jobs) as pool:
        outputs = list(pool.map(call_safely, items))
    results.add_count("failures", [message for _, messages in outputs for message in messages])
    return [(item, output) for item, (output, _) in zip(items, outputs, strict=True)]
