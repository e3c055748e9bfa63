"""A picture in a form that model providers take, within a limit in bytes."""

from __future__ import annotations

import io
import os
import warnings
from typing import TYPE_CHECKING

from casper_core.errors import Failure
from casper_core.system.media import identify
from casper_core.system.opening import open_regular

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FILE_BYTES = 64 << 20
_ACCEPTED = ("image/png", "image/jpeg", "image/gif", "image/webp")
_DECODERS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")  # no others: some of Pillow's start a program
_MAX_SIDE = 8000  # beyond which a provider rejects the whole request
_SCALED_SIDE = 2048  # beyond which providers scale a picture down themselves


def read(path: str) -> bytes:
    """The bytes of a picture's file."""
    descriptor, status = open_regular(path, path)
    try:
        if status.st_size > MAX_FILE_BYTES:
            raise Failure(f"it is larger than {MAX_FILE_BYTES >> 20} MiB; read a smaller copy")
        return os.read(descriptor, status.st_size)
    finally:
        os.close(descriptor)


def fit(data: bytes, most_bytes: int) -> tuple[bytes, str, str]:
    """The picture, its media type, and a note if it lost any pixels. One that already fits is not touched."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    media = identify(data[:512])[0]
    fits = media in _ACCEPTED and len(data) <= most_bytes
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_DECODERS) as opened:
            if fits and max(opened.size) <= _MAX_SIDE:
                return data, media, ""
            only_first = ", and is its first frame" if getattr(opened, "is_animated", False) else ""
            picture = ImageOps.exif_transpose(opened)
            width, height = picture.size
            data, media, size = _scaled(picture, most_bytes, lossless=media != "image/jpeg")
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        if fits and not isinstance(error, Image.DecompressionBombError):
            return data, media, ""  # the provider's decoder may know more than ours
        why = "it is not a PNG, JPEG, GIF, WebP or BMP" if isinstance(error, UnidentifiedImageError) else error
        raise Failure(f"it cannot be scaled: {why}") from None
    if size == (width, height) and not only_first:
        return data, media, ""
    return data, media, f"(the picture was scaled from {width}x{height} to {size[0]}x{size[1]}{only_first})"


def _scaled(picture: Image, most_bytes: int, lossless: bool) -> tuple[bytes, str, tuple[int, int]]:
    """The largest version that fits: as PNG if it is `lossless` and that is small enough, as screenshots are."""
    from PIL import Image

    if picture.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
        picture = picture.convert("I").point(lambda level: level / 256)
    picture = picture.convert("RGBA")
    picture.thumbnail((_SCALED_SIDE, _SCALED_SIDE))
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    while True:
        for kind in ("PNG", "JPEG") if lossless else ("JPEG",):
            encoded = io.BytesIO()
            picture.save(encoded, kind, quality=85)
            if encoded.tell() <= most_bytes:
                return encoded.getvalue(), f"image/{kind.lower()}", picture.size
        side = int(max(picture.size) * min((most_bytes / encoded.tell()) ** 0.5, 0.9))
        if side < 1:
            raise Failure(f"no picture fits in {most_bytes} bytes; raise the `image_bytes` setting")
        picture.thumbnail((side, side))
