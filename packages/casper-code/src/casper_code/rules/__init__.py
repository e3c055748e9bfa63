"""What each language's syntax nodes define.

`common` has the vocabulary, and the rules that need only a node's `name` and `body` fields. Each other module has a
`RULES` for one language or family; `tabular` has those that need little more than a table. Rules are plain functions,
since compiling a tree-sitter query takes longer than parsing a file.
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
