"""`casper.exec`: one program, without a shell."""

from __future__ import annotations

from casper_core.process.command import capture
from casper_core.process.environment import inherited, with_changes, word
from casper_shell.jail_news import tell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.process.command import Captured


def execute(
    call: Call,
    program: str,
    args: list[object] | None = None,
    *,
    stdin: bytes = b"",
    cwd: str = "",
    env: dict[str, object] | None = None,
    timeout: float = 120,
    force: bool = False,
) -> Captured:
    argv = [program, *map(word, args or ())]
    with call.around_command(" ".join(argv), "exec", force):
        done = capture(call, argv, with_changes(inherited(call), env), call.absolute(cwd), stdin, timeout)
    tell(call, b"")  # whether its output speaks of a denial is for the plugin to say, by failing with it
    return done
