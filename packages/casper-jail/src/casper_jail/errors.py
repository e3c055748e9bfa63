"""The one way in which the jail goes wrong."""


class JailError(Exception):
    """The jail cannot be had, so nothing was started. The message names the cause."""
