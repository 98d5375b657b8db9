"""Every rule by name. A rule's module is imported only when its text or its check is needed."""

from importlib import import_module
from types import ModuleType

from shapelint.rules.text import RuleText

__all__ = ["INTENT_RULES", "OPTIONAL_RULES", "RULE_NAMES", "RuleText", "get_rule_text", "import_rule_module"]

_SHARED_MODULES = {
    "crashes": "matmul-mismatch broadcast-mismatch store-mismatch reshape-mismatch concat-mismatch "
    "unpack-mismatch bad-axis bad-index bad-rank bad-size array-to-scalar shape-assertion",
    "declarations": "broken-contract contradicted-docstring malformed-shape stale-shape",
    "missing_key": "missing-key",
    "component_mismatch": "component-mismatch",
    "files": "unreadable-file unused-ignore",
}
# Each has a module of its own. If two report one operation, the earlier one takes precedence.
INTENT_RULES = (
    "bias-along-examples",
    "gradient-shape",
    "growing-update",
    "missing-keepdims",
    "outer-broadcast",
    "reshape-reorders",
    "inner-outer-mixup",
    "coincidental-sizes",
    "axis-mixup",
    "wrong-axis-index",
    "across-examples",
    "normalisation-axes",
    "wrong-axis-count",
    "mean-over-features",
)
OPTIONAL_RULES = frozenset(["mean-over-features"])

_MODULES = {name: module for module, names in _SHARED_MODULES.items() for name in names.split()}
_MODULES |= {name: name.replace("-", "_") for name in INTENT_RULES}
RULE_NAMES = tuple(sorted(_MODULES))


def import_rule_module(name: str) -> ModuleType:
    return import_module(f"shapelint.rules.{_MODULES[name]}")


def get_rule_text(name: str) -> RuleText:
    return next(
        v for v in vars(import_rule_module(name)).values() if isinstance(v, RuleText) and v.name == name
    )
