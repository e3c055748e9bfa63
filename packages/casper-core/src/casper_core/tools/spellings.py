"""How other agents spell our tools' arguments. Names here are in lower case, without `_` or `-`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

# Ours, and theirs for the same value.
_ALIASES = {
    "after": "a aftercontext linesafter",
    "all": "replaceall",
    "background": "runinbackground isbackground",
    "before": "b beforecontext linesbefore",
    "command": "cmd",
    "contents": "content text filetext",
    "context": "c contextlines",
    "cwd": "workdir workingdir workingdirectory dir directory dirpath",
    "encoding": "charset",
    "glob": "pattern include",
    "id": "jobid termid shellid",
    "ignore_case": "i caseinsensitive",
    "limit": "headlimit maxresults",
    "literal": "fixedstrings",
    "name": "symbol query",
    "new": "newstring newtext newstr",
    "numbers": "linenumbers showlinenumbers number n",
    "old": "oldstring oldtext oldstr",
    "patch": "input diff patchtext",
    "path": "filepath file filename absolutepath targetfile dir directory dirpath",
    "pattern": "regex query",
    "timeout": "timeoutseconds timeoutsecs timeoutsec",
}
# Theirs with one of its values, and ours with the value that means the same. `overwrite=false` has none.
_CHOICES: dict[tuple[str, str], tuple[str, bool]] = {
    ("mode", "append"): ("append", True),
    ("mode", "a"): ("append", True),
    ("mode", "overwrite"): ("append", False),
    ("mode", "rewrite"): ("append", False),
    ("mode", "write"): ("append", False),
    ("mode", "w"): ("append", False),
    ("overwrite", "true"): ("append", False),
    ("outputmode", "content"): ("files_only", False),
    ("outputmode", "count"): ("count", True),
    ("outputmode", "fileswithmatches"): ("files_only", True),
}
_MILLISECONDS = {"timeoutms": "timeout", "timeoutmillis": "timeout", "waitms": "wait"}
# They say what a call is for, and cannot change what it does.
_REMARKS = ("description", "explanation", "reason", "justification")


def translate(key: str, value: object, declared: Collection[str]) -> tuple[str, object]:
    """The one declared argument that `key` can mean, with its value. Failing that, `key` and `value` themselves.

    `filePath="a"` gives `path="a"`, `mode="append"` gives `append=true`, and `timeout_ms=5000` gives `timeout=5.0`.
    """
    folded = _folded(key)
    names = [name for name in declared if _folded(name) == folded]
    names = names or [name for name in declared if folded in _ALIASES.get(name, "").split()]
    if len(names) == 1:
        return names[0], value
    if isinstance(value, (str, int, float)):
        choice = _CHOICES.get((folded, _folded(str(value).strip())))
        if choice and choice[0] in declared:
            return choice
        if _MILLISECONDS.get(folded) in declared:
            try:
                return _MILLISECONDS[folded], float(str(value)) / 1000
            except ValueError:
                pass
    return key, value


def is_harmless(key: str, value: object) -> bool:
    """Whether a tool can pass over an argument that it lacks, and still do what was meant."""
    return value in ("", [], {}) or _folded(key) in _REMARKS


def _folded(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()
