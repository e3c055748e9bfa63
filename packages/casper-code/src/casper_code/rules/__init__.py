"""What each language's syntax nodes define.

`common` has the vocabulary, and the rule for nodes with the fields `name` and `body`. `python`, `javascript` and `c`
each have a `RULES`, and `tabular` has those of the languages that need little more than a table. Rules are plain
functions, since compiling a tree-sitter query takes as long as parsing a file.
"""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_code.rules.common import Rules

_MODULES = {"c": "c", "cpp": "c", "javascript": "javascript", "typescript": "javascript", "tsx": "javascript"}


def rules_for(language: str) -> Rules:
    if language == "python" or language in _MODULES:
        rules: Rules = import_module(f"{__name__}.{_MODULES.get(language, language)}").RULES
        return rules
    from casper_code.rules.tabular import RULES

    return RULES[language]
