"""A jail's network: a host is reached only if it is allowed.

The `rule` decides and dials, for commands and for any other client. It allows the grants, which are spelt as `hosts`
says, and the user's package `sources`: where the `managers` point, and where those `indexes` keep their files. It goes
through the user's `upstream` proxy if there is one, and `client` speaks HTTP over it.

Each jailed program has a `gateway` in its parent process, and `variables` that point at it. The gateway holds a few
sockets, and loads the rest only when one is used: the HTTP `proxy`, and `forwarding` for local services and for the
jail's own `listeners`. At the basic level there is no namespace, so a `supervisor` answers each `connect`.
"""
