"""Each rule's own examples, against the analysis and against NumPy."""

from contextlib import nullcontext
from textwrap import dedent

import pytest
from engine_support import analyze_program

from shapelint.rules import crashes
from shapelint.rules.catalogue import OPTIONAL_RULES, RULE_NAMES, get_rule_text, import_rule_module

RULES = [get_rule_text(name) for name in RULE_NAMES if get_rule_text(name).wrong]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_the_wrong_example_is_reported_and_the_right_one_is_not(rule):
    wrong = analyze_program(rule.wrong, optional_rules=OPTIONAL_RULES).findings
    assert [(finding.rule, finding.severity) for finding in wrong] == [(rule.name, rule.severity)]
    assert analyze_program(rule.right, optional_rules=OPTIONAL_RULES).findings == []


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_numpy_raises_for_the_crash_rules_alone(rule):
    exec(dedent(rule.right), {})
    is_crash = import_rule_module(rule.name) is crashes
    with pytest.raises((TypeError, ValueError, IndexError, AssertionError)) if is_crash else nullcontext():
        exec(dedent(rule.wrong), {})


@pytest.mark.parametrize("name", sorted(OPTIONAL_RULES))
def test_an_optional_rule_is_off_by_default(name):
    assert analyze_program(get_rule_text(name).wrong).findings == []
