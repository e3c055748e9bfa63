"""A file's bytes as text that turns back into the same bytes."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.encodings import UTF_8, Encoding, declared, detect, named

_BOM = "\ufeff"


class Text:
    """A file's contents as a string, with what is needed to encode a changed string in the same way.

    `sample` is what the caller wrote for this file. Where it spells out a byte order mark, a lone CR or UTF-8 that the
    file has too, `string` keeps them, so that the two can be compared; otherwise they are hidden and put back later.
    With `raw`, nothing is hidden and the bytes are taken for UTF-8. `encoding` is the caller's name for theirs.
    """

    def __init__(self, data: bytes, sample: str = "", *, raw: bool = False, encoding: str = "") -> None:
        given = named(encoding)
        found = None if raw else detect(data, given=given)
        self.binary = found is None
        if self.binary and given and given.codec != "utf-8":
            raise Failure(f"the file is binary when it is read as {given.name}; leave `encoding` out, or give another")
        self._as_bytes = not found or (found.code_page and not given and _is_spelled_in_bytes(sample, data, found))
        if found is None or self._as_bytes:
            found = UTF_8
        self.encoding = self._was = given if given and not data else found
        self._given = given is not None
        self._spells_bom = sample.startswith(_BOM)
        self._bom = b"" if self._spells_bom else self.encoding.bom
        self._body = memoryview(data)[len(self._bom) :]
        try:
            self.string = self._decoded = str(self._body, found.codec, "strict" if found.wide else "surrogateescape")
        except UnicodeDecodeError as error:
            raise Failure(f"the file is not {found.name}, at byte {error.start}; give another `encoding`") from None
        parted_by_cr = "\n" not in self.string and self.string.find("\r", 0, -1) >= 0  # a last CR alone may be a stray
        self._cr_only = parted_by_cr and not self.binary and "\r" not in sample
        if self._cr_only:
            self.string = self.string.replace("\r", "\n")
        self._misread: Encoding | None = None

    def convert(self, encoding: str) -> None:
        """Have `encode` use the encoding of that name, unless it is empty."""
        if not (wanted := named(encoding)):
            return
        if wanted.bom or wanted.codec != self.encoding.codec:
            self._bom = b"" if self._spells_bom else wanted.bom
        self.encoding, self._given = wanted, True

    def remarks(self, name: str) -> list[str]:
        """What to say of an unusual encoding or line ending, once the file has been changed."""
        remarks = []
        if self.encoding.codec != self._was.codec and self._body:
            remarks.append(f"{name} was {self._was.name}, and is now {self.encoding.name}")
        elif self.encoding.codec != "utf-8":
            remarks.append(f"{name} is {'still ' if self._body else ''}{self.encoding.name}")
        if self._misread:
            remarks.append(f"give `encoding` to read {name}, or it is taken for {self._misread.name}")
        if self._cr_only:
            remarks.append(f"kept the CR line endings of {name}")
        return remarks

    def encode(self, string: str, name: str) -> bytes:
        """The bytes of `string` in the file's encoding, if they read back as `string`. A failure calls it `name`."""
        if self._cr_only:
            string = string.replace("\r\n", "\n").replace("\n", "\r")
        self._follow_declaration(string, name)
        try:
            if self.encoding.code_page:
                return self._in_code_page(string, name)
            return self._bom + string.encode(self.encoding.codec, "surrogateescape")
        except UnicodeEncodeError as error:
            raise self._cannot_hold(error.object[error.start], name) from None

    def _follow_declaration(self, string: str, name: str) -> None:
        """Take the encoding that `string` declares, or UTF-8 if its declaration has gone, as its readers will."""
        if self._as_bytes or self._bom or self.encoding.wide:
            return
        wanted = declared(string[:1024].encode(errors="replace")) or (UTF_8 if self._was.declared else None)
        if not wanted or wanted.codec == self.encoding.codec:
            return
        if self._given:
            self._misread = wanted if wanted.declared and not string.isascii() else None
        elif self.encoding.unsure:
            raise self._in_doubt(name, f"convert it to the {wanted.name.partition(',')[0]} that it would declare")
        elif string.encode(errors="ignore").decode() == string:  # stray bytes cannot be converted
            self.encoding = wanted

    def _in_doubt(self, name: str, act: str) -> Failure:
        return Failure(
            f"{name} may be {self.encoding.name.partition(',')[0]}, but that guess is too unsure to {act}. "
            "Nothing was changed. Use `edit` or `write` with the file's `encoding`; `cat` with one shows if it is right"
        )

    def _in_code_page(self, string: str, name: str) -> bytes:
        codec = self.encoding.codec
        if self.encoding.unsure and (added := _added(self._decoded, string)):
            raise self._in_doubt(name, f"add {added!r} (U+{ord(added):04X})")
        if codec == self._was.codec and self._decoded.encode(codec, "surrogateescape") != self._body:
            from casper_files.change.duplicate_codes import encode_like

            data = encode_like(bytes(self._body), string, codec)
        else:
            data = string.encode(codec, "surrogateescape")
        if (read := data.decode(codec, "surrogateescape")) != string:  # EUC-JP writes `¥` as a backslash
            raise self._cannot_hold(next((a for a, b in zip(string, read, strict=False) if a != b), string[-1]), name)
        guessed = detect(data)
        if guessed and data.decode(guessed.codec, "surrogateescape") != string:
            if not self._given and not self.encoding.unsure:  # else only ASCII was added, which is right in any case
                raise Failure(
                    f"{name} is {self.encoding.name}, and after this change would be taken for {guessed.name}. "
                    f"To make it anyway, use `edit` or `write` with encoding={codec}, and read the file with that too"
                )
            self._misread = guessed
        return data

    def _cannot_hold(self, character: str, name: str) -> Failure:
        doubt = ". If the guess is wrong, give `encoding`" if self.encoding.guessed else ""
        return Failure(
            f"{name} is {self.encoding.name}, which cannot hold {character!r} (U+{ord(character):04X}). "
            f"Spell it another way, or convert the file first, as with `iconv`{doubt}"
        )


def _added(old: str, new: str) -> str:
    """The first character beyond ASCII that `new` has more of than `old`, if any."""
    from collections import Counter

    return next((character for character in Counter(new) - Counter(old) if not character.isascii()), "")


def _is_spelled_in_bytes(sample: str, data: bytes, encoding: Encoding) -> bool:
    """Whether `sample` holds raw bytes, or UTF-8 from a file that only a stray byte keeps from being UTF-8."""
    if sample.isascii():
        return False
    wide = sorted(character for character in set(sample) if not character.isascii())
    if any("\ud800" <= character <= "\udfff" for character in wide):
        return True
    return encoding.western and any(character.encode() in data for character in wide[:64])
