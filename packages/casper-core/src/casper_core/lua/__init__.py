"""The Lua side: a sandbox, the `casper.*` API, and the values that cross between the two languages."""
