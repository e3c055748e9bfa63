"""`casper image PATH`: a picture that the person named in a prompt, made small enough to send."""

from casper_cli.door import Door
from casper_cli.magi import IMAGE_BYTES
from casper_cli.wiring import read_settings
from casper_core.call import Call
from casper_core.caller import Caller
from casper_core.errors import Failure, Refusal
from casper_core.system import directories
from casper_core.tools import images
from casper_core.tools.wire import Image


def main(door: Door) -> list[Image]:
    words = door.words[1:] if door.words[:1] == ["--"] else door.words
    if len(words) != 1:
        raise Refusal("usage: casper image PATH")
    caller = Caller.current()
    call = Call(directories.absolute("."), read_settings(caller), caller)
    try:
        return [images.load(call, {"path": words[0]}, IMAGE_BYTES)]
    except Failure as error:
        raise Refusal(f"cannot attach {words[0]}: {error}") from None
