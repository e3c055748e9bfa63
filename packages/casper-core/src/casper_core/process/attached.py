"""One program in a jail, on this process's own streams and terminal, as `casper jail` runs it."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.process.environment import inherited
from casper_core.process.spawning import CannotStart, cannot_start, locate
from casper_core.system import stderr
from casper_core.system.cpython import libc, signal
from casper_jail.entering import Fork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

_PASSED_ON = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT}
_PR_SET_PDEATHSIG = 1
_SI_KERNEL = 0x80
NOT_EXECUTABLE, NOT_FOUND = 126, 127


def run_attached(call: Call, argv: list[str]) -> int:
    """Run `argv` in the call's jail, and return its exit code, or minus its signal. It dies if this process does."""
    if not call.policy:
        raise Failure("no jail was asked for")
    env = inherited(call) | {"PWD": call.cwd}
    terminal = next((os.ttyname(fd) for fd in (0, 1, 2) if os.isatty(fd)), "")
    awaited = {signal.SIGCHLD, *_PASSED_ON}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        if not (pid := Fork(call.policy, True, terminal).start()):
            try:
                libc("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
                os.closerange(3, 2**31 - 1)
                for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
                    signal.signal(number, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_SETMASK, before)
                os.execve(locate(argv[0], env, call.cwd), argv, env)
            except OSError as error:
                stderr.warn(str(cannot_start(argv[0], call.cwd, error)))
                os._exit(NOT_FOUND if isinstance(error, CannotStart) else NOT_EXECUTABLE)
            finally:
                os._exit(NOT_EXECUTABLE)
        while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
            received = signal.sigwaitinfo(awaited)
            # The terminal's own signals, such as that of ctrl+c, have reached the program already.
            if received.si_signo in _PASSED_ON and received.si_code != _SI_KERNEL:
                os.kill(pid, received.si_signo)
        return os.waitstatus_to_exitcode(ended[1])
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
