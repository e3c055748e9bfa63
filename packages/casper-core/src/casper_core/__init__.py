"""The registry, the Lua API and the mechanisms behind casper's tools."""
