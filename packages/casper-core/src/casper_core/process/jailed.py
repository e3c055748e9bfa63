"""The jail of a holder that stays, which decides what later calls may use its work."""

from __future__ import annotations

from casper_core.jail import CallPolicy
from casper_core.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy


def record_jail(directory: str, policy: Policy, has_gateway: bool) -> None:
    storage.write_map(f"{directory}/jail.json", {"policy": policy.record(), "gateway": has_gateway})


def recorded_policy(directory: str) -> Policy | None:
    record = storage.read_map(f"{directory}/jail.json")
    return CallPolicy.from_record(record["policy"]) if record else None


def has_gateway(directory: str) -> bool:
    return bool(storage.read_map(f"{directory}/jail.json").get("gateway"))
