"""The functions that a command left defined, and the variables that they need, from what bash printed of them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from casper_core.shell.state import ShellState

# Bash's own. Some cannot be set, and a leftover IFS or GLOBIGNORE would change what every later command means.
_OF_BASH = frozenset((
    "_", "CDPATH", "COMP_WORDBREAKS", "DIRSTACK", "EPOCHREALTIME", "EPOCHSECONDS", "EUID", "EXECIGNORE", "FUNCNAME",
    "FUNCNEST", "GLOBIGNORE", "GROUPS", "HISTCMD", "HOSTNAME", "HOSTTYPE", "IFS", "LINENO", "MACHTYPE", "OLDPWD",
    "OPTARG", "OPTERR", "OPTIND", "OSTYPE", "PATH", "PIPESTATUS", "POSIXLY_CORRECT", "PPID", "PS4", "PWD", "RANDOM",
    "SECONDS", "SHELL", "SHELLOPTS", "SRANDOM", "TERM", "TMOUT", "UID",
))  # fmt: skip
_WORDS_ONLY = {code: code if chr(code).isalnum() or chr(code) == "_" else 32 for code in range(128)}


def changed_definitions(state: ShellState, printed: str, env: dict[str, str]) -> dict[str, object]:
    """The parts of `state` that differ after a command. `printed` and `env` are from its report.

    A variable is taken to be needed if a function names it, or if it was set by a command that defined one, since
    `${!name}` can reach any. None marks what has gone.
    """
    listing, bodies, extglob, *declarations = printed.split("\0") if printed.count("\0") > 1 else ("", "", "")
    functions = {
        name: text for name, text in _functions(listing, bodies).items() if not _is_inherited(name, state, env)
    }
    function_changes = _differences(state.functions, functions)
    variables = _variables(declarations) if functions else {}
    if not any(function_changes.values()) and (new := variables.keys() - state.variables.keys()):
        for name in new.difference(bodies.translate(_WORDS_ONLY).split()):
            del variables[name]
    changes = {
        "functions": function_changes,
        "variables": _differences(state.variables, variables),
        "extglob": f"builtin {extglob}" if functions and f"builtin {extglob}" != state.extglob else "",
    }
    return {part: change for part, change in changes.items() if change}


def _functions(listing: str, bodies: str) -> dict[str, str]:
    """Split the output of `declare -f`, by the names that `declare -F` gave in the same order."""
    functions = {}
    end = len(bodies)
    bodies = f"\n{bodies}"
    for line in reversed(listing.split("\n")[:-1]):
        name = line.split(" ", 2)[-1]
        if (start := bodies.rfind(f"\n{name} () \n", 0, end)) >= 0:
            # A last line such as `declare -fr name` is left out, so that the function can be defined anew.
            functions[name] = bodies[start + 1 : end].removesuffix(f"\n{line}")
            end = start
    return functions


def _is_inherited(name: str, state: ShellState, env: dict[str, str]) -> bool:
    """Whether a function came with casper's own environment, as `module` does on a cluster, and so will again."""
    variable = f"BASH_FUNC_{name}%%"
    return variable in env and variable not in state.changes and env[variable] == state.env.get(variable)


def _variables(declarations: list[str]) -> dict[str, str]:
    """Those that are not exported, each from a text such as `declare -ar names=([0]="a")`. None stays read-only."""
    variables = {}
    for declaration in declarations:
        flags, _, assignment = declaration.removeprefix("declare -").partition(" ")
        name = assignment.partition("=")[0]
        if (
            "x" not in flags
            and name.isidentifier()
            and not (name in _OF_BASH or name.startswith(("BASH", "__casper_")))
        ):
            variables[name] = f"declare -{flags.replace('r', '') or '-'} {assignment}"
    return variables


def _differences(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str | None]:
    return {name: after.get(name) for name in (*before, *after) if before.get(name) != after.get(name)}
