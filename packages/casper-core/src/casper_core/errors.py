"""The two ways in which a request goes wrong."""


class Refusal(Exception):
    """The request cannot be served at all. It crosses the wire as `ok:false`."""


class Failure(Exception):
    """A tool or primitive could not do its job. A model reads the message, so it names the cause and the next step."""
