"""The functions that a command left defined, and the variables that they need, from what bash printed of them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Mapping

# Bash's own. Some cannot be set, and a leftover IFS or GLOBIGNORE would change what every later command means.
_OF_BASH = frozenset((
    "_", "CDPATH", "COMP_WORDBREAKS", "DIRSTACK", "EPOCHREALTIME", "EPOCHSECONDS", "EUID", "EXECIGNORE", "FUNCNAME",
    "FUNCNEST", "GLOBIGNORE", "GROUPS", "HISTCMD", "HOSTNAME", "HOSTTYPE", "IFS", "LINENO", "MACHTYPE", "OLDPWD",
    "OPTARG", "OPTERR", "OPTIND", "OSTYPE", "PATH", "PIPESTATUS", "POSIXLY_CORRECT", "PPID", "PS4", "PWD", "RANDOM",
    "SECONDS", "SHELL", "SHELLOPTS", "SRANDOM", "TERM", "TMOUT", "UID",
))  # fmt: skip
_WORDS_ONLY = {code: code if chr(code).isalnum() or chr(code) == "_" else 32 for code in range(128)}


class Definitions:
    """Functions and variables by name, each as the statement that defines it.

    A function that came unchanged from `env`, as `module` does on a cluster, will come again, and is left out.
    """

    def __init__(self, printed: list[str], env: Mapping[str, str]) -> None:
        listing, self._bodies, extglob, *declarations = printed or ("", "", "")
        self.functions = _functions(listing, self._bodies)
        self.in_environment = {}  # the variables of `env` whose functions are still defined
        for variable, value in env.items():
            name = variable.removeprefix("BASH_FUNC_").removesuffix("%%")
            if name != variable and name in self.functions:
                self.in_environment[variable] = value
                if _squeezed(self.functions[name]) == _squeezed(f"{name}{value}{_export(name)}"):
                    del self.functions[name]
        self.extglob = f"builtin {extglob}"
        self._variables = _variables(declarations) if self.functions else {}

    def needed_variables(self, command: str, carried: Container[str], defined: bool) -> dict[str, str]:
        """Those that are `carried` already or that a function names, or all if `command` `defined` or called one.

        A function can reach a variable without naming it: `pyenv shell` keeps PYENV_VERSION_OLD through an `eval`.
        """
        if defined or all(name in carried for name in self._variables):
            return self._variables
        words = _words(command)
        if any(_words(name) <= words for name in self.functions):  # a name such as `vm::use` is several words
            return self._variables
        named = _words(self._bodies)
        return {name: text for name, text in self._variables.items() if name in carried or name in named}


def _squeezed(code: str) -> str:
    """Bash lays a function out in one way for the environment, and in another for `declare -f`."""
    return "".join(code.replace(";", " ").split())


def _export(name: str) -> str:
    return f"\nbuiltin export -f -- '{name}'"  # bash allows no quote in a function's name


def _words(text: str) -> set[str]:
    return set(text.translate(_WORDS_ONLY).split())


def _functions(listing: str, bodies: str) -> dict[str, str]:
    """Split the output of `declare -f`, by the names that `declare -F` gave in the same order."""
    functions = {}
    end = len(bodies)
    bodies = f"\n{bodies}"
    for line in reversed(listing.split("\n")[:-1]):
        flags, _, name = line.removeprefix("declare -").partition(" ")
        if (start := bodies.rfind(f"\n{name} () \n", 0, end)) >= 0:
            # A last line such as `declare -fr name` is left out, so that the function can be defined anew.
            functions[name] = bodies[start + 1 : end].removesuffix(f"\n{line}") + (
                _export(name) if "x" in flags else ""
            )
            end = start
    return functions


def _variables(declarations: list[str]) -> dict[str, str]:
    """Those that are not exported, each from a text such as `ar names=([0]="a")`. None stays read-only."""
    variables = {}
    for declaration in declarations:
        flags, _, assignment = declaration.partition(" ")
        name = assignment.partition("=")[0]
        is_own = name in _OF_BASH or name.startswith(("BASH", "__casper_"))
        if "x" not in flags and name.isidentifier() and not is_own:
            variables[name] = f"declare -{flags.replace('r', '') or '-'} {assignment}"
    return variables
