"""The lines that a jailed call adds to its result: which guarded files changed."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.checkouts import Checkouts
    from casper_jail.policy import Policy


class Report:
    """Made before a tool runs, and asked for its `lines` afterwards. `needs` is the tool's, and `args` the call's."""

    def __init__(self, policy: Policy, needs: str | None, args: object) -> None:
        self._policy = policy
        self._checkouts: Checkouts | None = None
        if needs == "read" or policy.fault:
            return
        from casper_jail import checkouts, guard

        self._checkouts = checkouts.Checkouts(policy)
        guard.expect(str(args) if needs != "write" else "")
        try:
            # A running job could swap a link between a file tool's check of a path and its write.
            if guard.check(policy) and needs == "write" and not policy.read_only:
                guard.Guard(policy, mounts=False)
        except OSError:  # `lines` meets it again, and says so
            pass

    def lines(self) -> list[str]:
        if not self._checkouts:
            return []
        from casper_jail import guard

        try:
            guard.release(unattended=True)
            running = guard.check(self._policy)
            lines = [*guard.news(self._policy), *self._checkouts.lines(running)]
        except (OSError, self._policy.error) as error:
            lines = [f"could not check the files that git and the harnesses obey: {error}. Tell the user"]
        return [f"(jail: {line})" for line in lines]
