"""The pictures of a result, as a harness takes them: in base64, and within the `image_bytes` setting."""

from __future__ import annotations

import base64
import binascii
from typing import TYPE_CHECKING

from casper_core.errors import Failure
from casper_core.process.confined import confined
from casper_core.tools import pictures

if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.tools.wire import Image

_MOST = 8


def attach(call: Call, given: list[object]) -> list[Image]:
    """The pictures that a tool named. Each one that is left out, or scaled, gets a note."""
    images = []
    for picture in given[:_MOST]:
        try:
            images.append(load(call, picture, call.settings.image_bytes))
        except (Failure, OSError) as error:
            call.note(f"(the image is not attached: {error})")
    if len(given) > _MOST:
        call.note(f"(only the first {_MOST} of {len(given)} images are attached)")
    return images


def load(call: Call, picture: object, most_bytes: int) -> Image:
    """One picture, from `{path}` or from `{data}` in base64. It is read and decoded inside the jail, if any."""
    return confined(call, _load, picture, most_bytes)


def _load(call: Call, picture: object, most_bytes: int) -> Image:
    match picture:
        case {"path": str(path)}:
            data = pictures.read(call.absolute(path))
        case {"data": str(encoded)}:
            try:
                data = base64.b64decode(encoded.encode(errors="replace"))
            except binascii.Error:
                raise Failure("its `data` is not base64") from None
        case _:
            raise Failure("an image takes a `path`, or `data` in base64")
    data, media, note = pictures.fit(data, most_bytes)
    if note:
        call.note(note)
    return {"data": base64.b64encode(data).decode(), "media_type": media}
