"""Handing a command to the shell as data, with a script that runs it and writes the `report`.

Bash inherits a file as descriptor 52, which holds the command and then the steps that restore what was carried over;
the carried functions as 51; and a pipe for its report as 53. No start-up file or command is likely to use those
numbers, as `exec 3>&1` uses 3. `builtin` is everywhere because any word may be the name of a user's function.
"""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.process import environment
from casper_core.process.programs import find_program
from casper_core.system import storage
from casper_shell.state import ShellState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from casper_core.call import Call

# Every script is one line, so that the command's own line numbers hold.
_BASH_READ = (
    "{ command exec 52<&- 53>&-; IFS= builtin read -r -d '' __casper_command || { "
    "builtin echo 'casper: $BASH_ENV took descriptor 52, so the command was not run'; builtin exit 126; }; "
    "builtin export -n __casper_command; "
    "while IFS= builtin read -r -d '' __casper_step; do builtin eval \"$__casper_step\" || "
    "builtin echo \"casper: this cannot be restored, and is dropped: ${__casper_step%%[=$'\\n']*}\"; done; "
    "command exec 51<&-; } 2>/dev/null <&52"
)
# A function with `@(a|b)` in it parses only under extglob, and the aliases in it have been expanded once already.
_BASH_BEFORE_FUNCTIONS = (
    "__casper_aliases=-s; builtin shopt -q expand_aliases || __casper_aliases=-u; "
    "builtin shopt -u expand_aliases; builtin shopt -s extglob"
)
_BASH_AFTER_FUNCTIONS = 'builtin shopt "$__casper_aliases" expand_aliases'
# All the functions at once take half the time. If one is broken, the steps after this define them one by one.
_BASH_SOURCE = "if builtin source /dev/fd/51; then builtin break; fi"
# `builtin eval … && :` leaves `set -e` and an ERR trap in force inside, and does not trip them again outside.
_BASH_RUN = 'builtin eval -- "$__casper_command" && { builtin :; } 2>/dev/null'
# A child that is killed just after its fork still has the trap, so the pid is checked. compgen fails with 1 where
# there is no function; where bash was built without it, the rest is done anyway.
_BASH_REPORT = (
    "if [[ ! ${__casper_done-} && ${BASHPID-$$} == $$ ]]; then __casper_done=1; builtin pwd; builtin printf '\\0'; "
    "if builtin compgen -A function >/dev/null || [[ $? != 1 ]]; then builtin declare -p; builtin printf '\\0'; "
    "builtin declare -F; builtin printf '\\0'; builtin declare -f; builtin printf '\\0'; "
    "builtin shopt -p extglob || builtin :; else builtin declare -px; fi; builtin printf '\\0!'; fi"
)
# The report is tried after the command and from a trap, because a command may either `exit` or set its own trap.
# To redirect 53, bash moves the pipe to 54 and closes that on exec, so no program inherits it. `exit` may move it back.
_BASH_SEND = 'builtin eval "$__casper_report" >&54 || builtin eval "$__casper_report" >&53 || builtin :'

# sh has only descriptors of one digit. It gets the command as an assignment, and cannot list its functions.
# zsh needs telling that `command` may name a builtin.
_SH_READ = '[ -z "${ZSH_VERSION-}" ] || setopt posix_builtins; eval "$(command -p cat <&7)"; exec 7<&-'
_SH_RUN = 'eval "$__casper_command"'
_SH_REPORT = (
    "__casper_report() { [ -n \"${__casper_done-}\" ] || { command pwd; command printf '\\0'; "
    "command -p env -0 && command printf '\\0.'; } >&8; __casper_done=1; return $1; }"
)
_SH_SEND = "{ __casper_report $? && :; } 2>/dev/null"


class Script:
    """A shell that runs `command` from `state`.

    It needs `files`, each under the number that is its key, and if it `reports`, a pipe under `report_fd`.
    """

    def __init__(self, command: str, state: ShellState, reports: bool = False) -> None:
        if "\0" in command:
            raise Failure("a command cannot hold a NUL character; write it as \\0 for printf")
        self.reports = reports
        self.env = state.start_env
        shell = _shell(state)
        if "bash" in os.path.basename(os.path.realpath(shell) if state.program else shell):
            self.argv, self.report_fd = [shell, "-c", _for_bash(reports), "bash"], 53
            steps = [command, *_place(state)]
            texts = {}
            if state.functions:
                functions = [*state.functions.values(), state.extglob, _BASH_AFTER_FUNCTIONS]
                steps += [*state.variables.values(), _BASH_BEFORE_FUNCTIONS, _BASH_SOURCE, *functions]
                texts[51] = "\n".join(functions)
            texts[52] = "\0".join([*steps, ""])
        else:
            self.argv, self.report_fd = [shell, "-c", _for_sh(reports), "sh"], 8
            texts = {7: "\n".join([f"__casper_command={_quote(command)}", *_place(state)])}
        self.files = {number: storage.nameless(os.fsencode(text)) for number, text in texts.items()}


def for_terminal(call: Call, command: str, cwd: str, fixed: Mapping[str, str | None]) -> Script:
    """A shell with a person's environment, in which the `fixed` variables prevail over those that were carried over."""
    state = ShellState(call, environment.inherited(call), cwd)
    state.changes |= fixed
    return Script(command, state)


def _shell(state: ShellState) -> str:
    path = state.start_env.get("PATH", os.defpath)
    if not state.program:
        return find_program("bash", path) or "/bin/sh"
    if not (found := find_program(state.program, path)):
        raise Failure(f"nothing was run: the setting `shell_path` names {state.program}, which is no program")
    return found


def _for_bash(reports: bool) -> str:
    if not reports:
        return f"{{ {_BASH_READ}; {_BASH_RUN}; }} 53>&52"
    trap = _quote(f"{{ {_BASH_SEND}; }} 2>/dev/null")
    prepare = f"{{ __casper_report={_quote(_BASH_REPORT)}; builtin trap {trap} EXIT; }} 2>/dev/null"
    finish = f'{{ __casper_status=$?; builtin set +x; {_BASH_SEND}; }} 2>/dev/null; builtin exit "$__casper_status"'
    return f"{{ {_BASH_READ}; {prepare}; {_BASH_RUN}; {finish}; }} 53>&52"


def _for_sh(reports: bool) -> str:
    if not reports:
        return f"{_SH_READ}; {_SH_RUN}"
    return f"{_SH_READ}; {_SH_REPORT}; trap '{_SH_SEND}' EXIT; {_SH_RUN} 8>&-; {_SH_SEND}"


def _place(state: ShellState) -> list[str]:
    """The statements that restore the directory and the environment. They prevail over $BASH_ENV and the prefix."""
    changes = state.changes
    steps = [f"command eval {_quote(state.prefix)} </dev/null 2>&1 || command :"] if state.prefix else []
    if state.has_moved:
        steps.append(f"command cd -- {_quote(state.directory)} 2>&1 || exit 126")
        changes = changes | {"OLDPWD": state.env.get("OLDPWD")}
    for name, value in changes.items():
        if name.isidentifier() and name not in (
            "SHELLOPTS",
            "BASHOPTS",
            "JAVA_TOOL_OPTIONS",
        ):  # the rest are read at start-up
            steps.append(f"command unset -v {name}" if value is None else f"command export {name}={_quote(value)}")
    return steps


def _quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
