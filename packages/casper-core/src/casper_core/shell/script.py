"""Handing a command to the shell as data, and learning where it left off."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.process.programs import find_program
from casper_core.shell.state import ShellState
from casper_core.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

COMMAND_FD = 3

# Each part is on line 1, so that the command's own line numbers hold.
_READ = {
    "bash": "IFS= builtin read -r -d '' __casper_command <&3; exec 3<&-; ",
    "sh": "__casper_command=$(command -p cat <&3; echo .); __casper_command=${__casper_command%.}; exec 3<&-; ",
}
# In bash, `builtin eval … && :` leaves `set -e` and an ERR trap in force inside, and does not trip them again outside.
_EVAL = {"bash": 'builtin eval -- "$__casper_command" && { :; } 2>/dev/null', "sh": 'eval "$__casper_command"'}
# The report opens the holder's end of a pipe by its path, so the command has no stray descriptor to close or pass on.
# It is tried after the command and from a trap, because a command may either `exit` or set its own trap.
_REPORT = (
    "__casper_report() { [ -n \"${__casper_done-}\" ] || { command pwd; command printf '\\0'; "
    "command -p env -0 && command printf .; } >|/proc/$PPID/fd/%d; __casper_done=1; return $1; }; "
)
_CALL_REPORT = "{ __casper_report $? && :; } 2>/dev/null"


def argv(report_fd: int | None = None) -> list[str]:
    """A shell that runs the text on descriptor 3, and reports on the holder's `report_fd`."""
    bash = find_program("bash")
    name = "bash" if bash else "sh"
    script = _READ[name] + _EVAL[name]
    if report_fd is not None:
        script = f"{_REPORT % report_fd}trap '{_CALL_REPORT}' EXIT; {script}; {_CALL_REPORT}"
    return [bash or "/bin/sh", "-c", script, name]


def for_terminal(call: Call, env: dict[str, str]) -> tuple[list[str], dict[str, str], str]:
    """The arguments, variables and directory of a shell that starts where the last command left off."""
    state = ShellState(call, env)
    return argv(), state.env, state.directory


def command_file(command: str) -> int:
    """A descriptor that holds `command`, to become the shell's `COMMAND_FD`."""
    if "\0" in command:
        raise Failure("a command cannot hold a NUL character; write it as \\0 for printf")
    return storage.nameless(os.fsencode(command) + b"\0")


def parse_report(report: bytes) -> tuple[str | None, dict[str, str] | None]:
    """The directory and the environment, each None if the shell did not get to say it."""
    directory, said, rest = os.fsdecode(report).partition("\n\0")
    if not said or not directory.startswith("/"):
        return None, None
    if not rest.endswith("\0."):
        return directory, None
    return directory, {name: value for name, _, value in (pair.partition("=") for pair in rest[:-2].split("\0"))}
