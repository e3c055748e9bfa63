"""The lines that a jailed call adds to its result: which guarded files changed."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy


class Report:
    """Made before a tool runs, and asked for its `lines` afterwards. `needs` is the tool's, and `args` the call's."""

    def __init__(self, policy: Policy, needs: str | None, args: object) -> None:
        self._policy = policy
        self._guarding = needs != "read" and not policy.fault
        if self._guarding:
            from casper_jail import guard

            guard.expect(str(args) if needs != "write" else "")
            # A running job could swap a link between a file tool's check of a path and its write.
            if guard.check(policy) and needs == "write" and not policy.read_only:
                guard.Guard(policy, mounts=False)

    def lines(self) -> list[str]:
        if not self._guarding:
            return []
        from casper_jail import guard

        guard.release(unattended=True)
        guard.check(self._policy)
        return [f"(jail: {line})" for line in guard.news(self._policy)]
