"""The formats of binary files, recognised by their first bytes."""

from __future__ import annotations

UNKNOWN = "application/octet-stream", "unknown format"

# The marks that must all be there, by offset; the media type; its name for people.
_SIGNATURES: tuple[tuple[dict[int, bytes], str, str], ...] = (
    ({0: b"\x89PNG\r\n\x1a\n"}, "image/png", "PNG image"),
    ({0: b"\xff\xd8\xff"}, "image/jpeg", "JPEG image"),
    ({0: b"GIF87a"}, "image/gif", "GIF image"),
    ({0: b"GIF89a"}, "image/gif", "GIF image"),
    ({0: b"RIFF", 8: b"WEBP"}, "image/webp", "WebP image"),
    ({0: b"BM", 6: b"\0\0\0\0"}, "image/bmp", "BMP image"),
    ({0: b"II*\0"}, "image/tiff", "TIFF image"),
    ({0: b"MM\0*"}, "image/tiff", "TIFF image"),
    ({4: b"ftypavif"}, "image/avif", "AVIF image"),
    ({4: b"ftypheic"}, "image/heic", "HEIC image"),
    ({4: b"ftyp"}, "video/mp4", "MP4 media"),
    ({0: b"\x1aE\xdf\xa3"}, "video/x-matroska", "Matroska video"),
    ({0: b"RIFF", 8: b"WAVE"}, "audio/wav", "WAV audio"),
    ({0: b"ID3"}, "audio/mpeg", "MP3 audio"),
    ({0: b"OggS"}, "audio/ogg", "Ogg audio"),
    ({0: b"fLaC"}, "audio/flac", "FLAC audio"),
    ({0: b"%PDF-"}, "application/pdf", "PDF document"),
    ({0: b"PK\3\4"}, "application/zip", "zip archive"),
    ({0: b"PK\5\6"}, "application/zip", "zip archive"),
    ({0: b"\x1f\x8b"}, "application/gzip", "gzip data"),
    ({0: b"BZh"}, "application/x-bzip2", "bzip2 data"),
    ({0: b"\xfd7zXZ\0"}, "application/x-xz", "xz data"),
    ({0: b"(\xb5/\xfd"}, "application/zstd", "Zstandard data"),
    ({0: b"7z\xbc\xaf"}, "application/x-7z-compressed", "7-Zip archive"),
    ({257: b"ustar"}, "application/x-tar", "tar archive"),
    ({0: b"!<arch>\n"}, "application/x-archive", "ar archive"),
    ({0: b"SQLite format 3\0"}, "application/vnd.sqlite3", "SQLite database"),
    ({0: b"\x7fELF"}, "application/x-executable", "ELF program or library"),
    ({0: b"\xcf\xfa\xed\xfe"}, "application/x-mach-binary", "Mach-O program or library"),
    ({0: b"MZ"}, "application/vnd.microsoft.portable-executable", "Windows program or library"),
    ({0: b"\0asm"}, "application/wasm", "WebAssembly module"),
    ({0: b"wOF2"}, "font/woff2", "WOFF2 font"),
)

_UNPACKERS = {
    "application/gzip": "gzip -dc",
    "application/x-bzip2": "bzip2 -dc",
    "application/x-xz": "xz -dc",
    "application/zstd": "zstd -dc",
    "application/zip": "unzip -p",
    "application/x-tar": "tar -xOf",
}
_LISTERS = {"application/zip": "unzip -l", "application/x-tar": "tar -tf", "application/x-7z-compressed": "7z l"}
_PACKED_TAR = (".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")


def identify(head: bytes) -> tuple[str, str]:
    """The media type and its name."""
    for marks, media, name in _SIGNATURES:
        if all(head.startswith(mark, offset) for offset, mark in marks.items()):
            return media, name
    return UNKNOWN


def unpacker(head: bytes) -> str | None:
    """The start of a command that prints what a compressed file or an archive holds."""
    return _UNPACKERS.get(identify(head)[0])


def viewer(head: bytes, absolute: str) -> str | None:
    """A whole command that lists an archive, or prints what a compressed file holds."""
    media = identify(head)[0]
    if media in _UNPACKERS and absolute.endswith(_PACKED_TAR):
        media = "application/x-tar"
    if not (command := _LISTERS.get(media) or _UNPACKERS.get(media)):
        return None

    import shlex

    return f"{command} {shlex.quote(absolute)}"
