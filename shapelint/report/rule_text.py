"""The rules' own texts, for `shapelint rule` and for docs/rules.md."""

from textwrap import dedent, indent

from shapelint.rules.catalogue import OPTIONAL_RULES, RULE_NAMES, RuleText, get_rule_text

_PREAMBLE = """\
<!-- Generated: shapelint rule --output-format markdown > docs/rules.md -->

# Rules

An **error** means that NumPy will raise, or that a declared shape is broken. A **warning** marks code that
runs but is almost surely wrong. A **note** never fails a run. Turn on an opt-in rule with
[`extend-select`](configuration.md).

| rule | severity | finds |
|---|---|---|
"""


def render_rule_list() -> str:
    rules = [get_rule_text(name) for name in RULE_NAMES]
    name_width, severity_width = max(map(len, RULE_NAMES)), max(len(_format_severity(rule)) for rule in rules)
    return "".join(
        f"{rule.name:<{name_width}}  {_format_severity(rule):<{severity_width}}  {rule.summary}\n"
        for rule in rules
    )


def render_explanation(rule: RuleText) -> str:
    parts = [f"{rule.name} ({_format_severity(rule)}): {rule.summary}", _dedent_text(rule.explanation)]
    parts += (f"{title}:\n\n{indent(program, '    ')}" for title, program in _list_examples(rule))
    return "\n\n".join(parts) + "\n"


def render_markdown_page() -> str:
    rules = [get_rule_text(name) for name in RULE_NAMES]
    rows = "".join(
        f"| [{rule.name}](#{rule.name}) | {_format_severity(rule)} | {rule.summary} |\n" for rule in rules
    )
    return _PREAMBLE + rows + "".join(f"\n{render_markdown_section(rule)}" for rule in rules)


def render_markdown_section(rule: RuleText) -> str:
    return f"## {rule.name}\n\n{render_markdown_body(rule)}\n"


def render_markdown_body(rule: RuleText) -> str:
    examples = [f"{title}:\n\n```python\n{program}\n```" for title, program in _list_examples(rule)]
    return "\n\n".join([_dedent_text(rule.explanation), *examples])


def _format_severity(rule: RuleText) -> str:
    return rule.severity + (", opt-in" if rule.name in OPTIONAL_RULES else "")


def _list_examples(rule: RuleText) -> list[tuple[str, str]]:
    return [
        (title, _dedent_text(text)) for title, text in (("Wrong", rule.wrong), ("Right", rule.right)) if text
    ]


def _dedent_text(text: str) -> str:
    return dedent(text).strip("\n").rstrip()
