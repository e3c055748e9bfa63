"""Which addresses belong to the internet, and which to this machine or the networks around it."""

import re
from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path

from casper_jail.network.hosts import from_bytes

PUBLIC, PRIVATE = "public", "private"
_TRANSLATED = ip_network("64:ff9b::/96")  # NAT64, which leads to the IPv4 address at its end
_ASSIGNED = ip_network("2000::/3")
_PROTOCOLS = ip_network("192.0.0.0/24")  # older Pythons take most of it for public


def kind(address: str, own: Collection[str]) -> str:
    """`PUBLIC`, or else a word for what the canonical `address` is. `own` are this machine's addresses."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        ip = IPv4Address(ip.packed[-4:]) if ip in _TRANSLATED else ip.sixtofour or ip
    if ip.is_loopback or ip.is_unspecified:
        return "loopback"
    if ip.is_link_local:
        return "link-local"
    if address in own or str(ip) in own:
        return "this machine's own"
    is_public = ip.is_global and not ip.is_multicast and ip not in _PROTOCOLS and (ip.version == 4 or ip in _ASSIGNED)
    return PUBLIC if is_public else PRIVATE


def own() -> set[str]:
    """The addresses of this machine's interfaces."""
    found = set(re.findall(r"(\S+)\n(?:\s+/.*\n)*?\s+/32 host LOCAL", Path("/proc/net/fib_trie").read_text()))
    with suppress(FileNotFoundError):  # IPv6 is off
        found |= {from_bytes(bytes.fromhex(line[:32])) for line in Path("/proc/net/if_inet6").read_text().splitlines()}
    return found
