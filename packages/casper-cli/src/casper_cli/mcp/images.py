"""The image that a result names, as content."""

from __future__ import annotations

import binascii
import os

from casper_core.errors import Failure
from casper_core.system import storage
from casper_core.system.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call

MAX_BYTES = (5 << 20) * 3 // 4  # 5 MiB as base64, beyond which a model provider rejects the whole request
MEDIA = ("image/png", "image/jpeg", "image/gif", "image/webp")


def attachment(call: Call, image: object) -> dict[str, str]:
    """The image, or text that says why it was left out."""
    try:
        match image:
            case {"path": str(path), "media": str(media)} if media in MEDIA:
                data = binascii.b2a_base64(_read(call, call.absolute(path)), newline=False)
                return {"type": "image", "data": data.decode(), "mimeType": media}
        why = f"`image` takes a `path`, and a `media` that is one of {', '.join(MEDIA)}"
    except (Failure, OSError) as error:
        why = str(error)
    return {"type": "text", "text": clean(f"(the image is not attached: {why})")}


def _read(call: Call, path: str) -> bytes:
    call.require_readable(path)
    if os.stat(path).st_size > MAX_BYTES:
        raise Failure(f"it is larger than {MAX_BYTES / (1 << 20):g} MiB; read a smaller copy")
    return storage.read(path)
