"""What the jail does to a call's result: it says which guarded files changed, and leaves out git's credentials."""

from __future__ import annotations

import os

from casper_jail import gitlogins
from casper_jail.paths import resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.tools.wire import Result
    from casper_jail.checkouts import Checkouts
    from casper_jail.policy import Policy


class Report:
    """Made before a tool runs, to `add_to` its result. `needs` is the tool's, and `args` the call's."""

    def __init__(self, call: Call, policy: Policy, needs: str | None, args: object) -> None:
        self._call, self._policy = call, policy
        self._checkouts: Checkouts | None = None
        self._written = args.get("path") if needs == "write" and isinstance(args, dict) else None
        self._logins = gitlogins.held(policy)
        if needs == "read" and self._logins:
            call.leave_jail()  # which was entered with them in sight
            policy.only_reads = True
        if needs == "read" or policy.fault:
            return
        from casper_jail import checkouts, guard

        self._checkouts = checkouts.Checkouts(policy)
        try:
            # A running job could swap a link between a file tool's check of a path and its write.
            if guard.check(policy) and needs == "write" and not policy.read_only:
                guard.Guard(policy, mounts=False)
        except OSError:  # `_guarded` meets it again, and says so
            pass

    def add_to(self, result: Result) -> Result:
        lines, said = self._guarded(), result["said"]
        for file, data in self._logins.items():
            if (masked := gitlogins.masked(data, said)) != said:
                lines.append(f"*** stands for a credential in {self._policy.short(file)}")
                said = masked
        if isinstance(self._written, str) and self._call.changed and (real := self._in_private_tmp(self._written)):
            lines.append(f"/tmp is private; the person finds this at {real}")
        for line in lines:
            self._call.note(f"(jail: {line})")
        return result | {"said": said}

    def _in_private_tmp(self, name: str) -> str:
        path = resolve(self._call.absolute(name)) or ""
        real = self._policy.tmp + path.removeprefix("/tmp")
        return real if path.startswith("/tmp/") and not self._policy.may_write(path) and os.path.lexists(real) else ""

    def _guarded(self) -> list[str]:
        if not self._checkouts:
            return []
        from casper_jail import guard

        try:
            guard.release(unattended=True)
            running = guard.check(self._policy)
            lines = [*guard.news(self._policy), *self._checkouts.lines(running)]
        except (OSError, self._policy.error) as error:
            lines = [f"could not check the files that git and the harnesses obey: {error}. Tell the user"]
        return lines
