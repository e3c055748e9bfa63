"""`casper tools`."""

from __future__ import annotations

from casper_cli.wiring import open_runner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_cli.door import Door
    from casper_core.tools.wire import Card


def main(door: Door) -> list[Card]:
    runner = open_runner()
    if runner.settings.standard and (policy := runner.begin().policy) and policy.fault:
        from casper_core.system import stderr

        stderr.warn(policy.fault)  # for the person, as their harness starts
    return runner.cards()
