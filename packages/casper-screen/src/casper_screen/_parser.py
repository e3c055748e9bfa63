"""Bytes to actions on a screen.

One regular expression cuts a whole read into tokens. The only state is the unfinished character or sequence at the end,
which is put in front of the next read, so the result cannot depend on where reads are split.
"""

import re
from codecs import utf_8_decode

from . import _flood
from ._pen import parse_sgr
from ._screen import Screen
from ._sequences import SIMPLE, Action, parse_csi, parse_numbers
from ._strings import longest_string, run_string

_LONGEST_SEQUENCE = 256  # a longer one is read to its end and ignored
_BATCH = 1 << 16  # bytes tokenised at once
_REMEMBERED = 4096  # sequences of each kind

# Controls that take effect in the middle of a sequence without ending it: all but CAN, SUB and ESC.
_INNER = r"\x00-\x17\x19\x1c-\x1f\x7f"
_INNER_CONTROL = re.compile(f"[{_INNER}]")
_STRING = re.compile(rf"\x1b([{_INNER}]*+)([]PX^_])(.*)", re.DOTALL)
_TOKEN = re.compile(
    rf"""
    ([^\x00-\x1f\x7f-\x9f]*+)                             # text, then
    (?: \x1b\[ ([0-;]{{0,64}}+ m)                         # SGR,
      | \x1b\[ ([ -?]{{0,64}}+ [@-ac-~])                  # another ordinary CSI (REP is not),
      | ( \r\n                                            # a line's end,
        | \x1b [{_INNER}]*+
          (?: \[ [{_INNER} -?]*+ [@-~]?                   # any other CSI,
            | \] [^\x07\x18\x1a\x1b]*+ [\x07\x18\x1a]?    # a string,
            | [PX^_] [^\x18\x1a\x1b]*+ [\x18\x1a]?
            | [{_INNER} -/]*+ [0-~]? )                    # an escape,
        | . | \Z ) )                                      # a control, or nothing
    """,
    re.VERBOSE | re.DOTALL,
)
_UNFINISHED = re.compile(r"\x1b(?:\[[ -?]*|[ -/]*)")

# Shared by all terminals: neither depends on a screen's state.
_sgr_seen: dict[str, tuple[int, int]] = {}
_csi_seen: dict[str, tuple[Action, tuple[int, ...]]] = {}


class Parser:
    def __init__(self) -> None:
        self._partial_char = b""
        self._partial_sequence = ""
        self._repeatable = ""  # the last character of the last read, if no whole control or sequence followed it

    def feed(self, screen: Screen, data: bytes) -> bytes:
        """Returns the replies."""
        replies: list[str] = []
        for start in range(0, len(data), _BATCH):
            batch = self._partial_char + data[start : start + _BATCH]
            text, used = utf_8_decode(batch, "replace", False)
            self._partial_char = batch[used:]
            self._skim(screen, text, replies)
            _forget()
        return "".join(replies).encode()

    def _skim(self, screen: Screen, text: str, replies: list[str]) -> None:
        done = 0
        for start, filled, tail, end in _flood.find(text, screen.lines):
            self._run(screen, text[done:start], replies)
            done = start
            if not self._partial_sequence:  # or the lines are inside a string
                self._run(screen, text[start:filled], replies)
                self._run(screen, _flood.skip(screen, text[filled:tail]) + text[tail:end], replies)
                done = end
        self._run(screen, text[done:], replies)

    def _run(self, screen: Screen, source: str, replies: list[str]) -> None:
        draw, sgr_seen, csi_seen = screen.draw, _sgr_seen.get, _csi_seen.get
        tokens = _TOKEN.findall(self._partial_sequence + source)
        tokens.pop()  # the empty match at the end
        if not tokens:
            return
        self._partial_sequence = ""
        texts: list[str] = []  # with only SGR between them, so they can be drawn together
        pens: list[int] = []
        for token in tokens:
            text, sgr, csi, other = token
            if sgr:
                if text:
                    texts.append(text)
                    pens.append(screen.pen)
                change = sgr_seen(sgr)
                if change is None:
                    change = _sgr_seen[sgr] = parse_sgr(sgr[:-1])
                screen.pen = screen.pen & change[0] | change[1]
                continue
            if texts:
                screen.draw_runs(texts, pens)
                texts, pens = [], []
            if text:
                draw(text)
            if csi:
                call = csi_seen(csi)
                if call is None:
                    call = _csi_seen[csi] = parse_csi(csi)
                reply = call[0](screen, *call[1])
            elif other in SIMPLE:
                reply = SIMPLE[other](screen)
            elif other.startswith("\x1b"):
                before = text[-1:] or (self._repeatable if token is tokens[0] else "")
                reply = self._escape(screen, other, before, last=token is tokens[-1])
            else:
                continue
            if reply:
                replies.append(reply)
        if texts:
            screen.draw_runs(texts, pens)
        if (sgr or csi or other) and not self._partial_sequence:
            self._repeatable = ""
        elif text or len(tokens) > 1:
            self._repeatable = text[-1:]

    def _escape(self, screen: Screen, sequence: str, before: str, *, last: bool) -> str | None:
        """The rare cases: strings, REP, and sequences that are unfinished, long, unknown or have controls inside."""
        string = _STRING.match(sequence)
        for control in string[1] if string else _INNER_CONTROL.findall(sequence):
            if control in SIMPLE:
                SIMPLE[control](screen)
        if string:
            return self._string(screen, string[2], string[3], last=last)
        sequence = _INNER_CONTROL.sub("", sequence)
        if _UNFINISHED.fullmatch(sequence):
            if last:  # otherwise something cut it short
                self._partial_sequence = sequence[:_LONGEST_SEQUENCE]
        elif sequence in SIMPLE:
            return SIMPLE[sequence](screen)
        elif sequence.startswith("\x1b[") and len(sequence) <= _LONGEST_SEQUENCE:
            if re.fullmatch("[0-;]*m", sequence[2:]):
                keep, put = parse_sgr(sequence[2:-1])
                screen.pen = screen.pen & keep | put
            elif re.fullmatch("[0-9;]*b", sequence[2:]):  # as in xterm, only straight after a character
                screen.repeat(before, parse_numbers(sequence[2:-1])[0] or 1)
            else:
                action, arguments = parse_csi(sequence[2:])
                return action(screen, *arguments)
        return None

    def _string(self, screen: Screen, introducer: str, body: str, *, last: bool) -> str | None:
        if body.endswith(("\x18", "\x1a")):
            return None
        if introducer == "]" and body.endswith("\a"):
            body, end = body[:-1], "\a"
        elif last:
            self._partial_sequence = f"\x1b{introducer}{body[: longest_string(body) + 1]}"
            return None
        else:
            end = "\x1b\\"  # an ESC follows, and is a token of its own
        return run_string(screen, introducer, body, end) if len(body) <= longest_string(body) else None


def _forget() -> None:
    for seen in (_sgr_seen, _csi_seen):
        if len(seen) > _REMEMBERED:
            seen.clear()
