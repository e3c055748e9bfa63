"""What each control and escape sequence means. An action takes the screen, and may return a reply."""

import re
from collections.abc import Callable
from functools import partial

from . import _modes as modes
from . import _replies as replies
from ._keyboard import Keyboard
from ._screen import Screen

Action = Callable[..., str | None]

_LARGEST_PARAMETER = 65535
_MOST_TITLES = 10


def _switch(screen: Screen, *numbers: int, sign: int, on: bool) -> None:
    for number in numbers:
        screen.switch(sign * number, on)


def _save_modes(screen: Screen, *numbers: int) -> None:
    screen.saved_modes |= {mode: screen.is_on(mode) for mode in numbers if mode in modes.KNOWN}


def _restore_modes(screen: Screen, *numbers: int) -> None:
    for mode in numbers:
        if mode in screen.saved_modes and screen.saved_modes[mode] != screen.is_on(mode):
            screen.switch(mode, screen.saved_modes[mode])


def _shape_cursor(screen: Screen, shape: int) -> None:
    screen.cursor_shape = shape


def _on_keyboard(method: Action) -> Action:
    return lambda screen, *numbers: method(screen.keyboard, *numbers)


def _window(screen: Screen, operation: int, subject: int) -> str | None:
    """The title is never reported: that would let anything that is printed type at the program."""
    if operation == 22 and subject != 1:
        screen.titles = [*screen.titles, screen.title][-_MOST_TITLES:]
    elif operation == 23 and subject != 1 and screen.titles:
        screen.title = screen.titles.pop()
    return replies.size(screen, operation) if operation in (18, 19) else None


# C0 controls, and escapes without parameters.
SIMPLE: dict[str, Action] = {
    "\b": Screen.back,
    "\t": Screen.tabs_forward,
    "\n": Screen.linefeed,
    "\v": Screen.linefeed,
    "\f": Screen.linefeed,
    "\r": Screen.carriage_return,
    "\r\n": Screen.new_line,
    "\x0e": partial(Screen.shift, slot=1),  # SO
    "\x0f": partial(Screen.shift, slot=0),  # SI
    "\x1b6": Screen.back_index,  # DECBI
    "\x1b7": Screen.save_cursor,  # DECSC
    "\x1b8": Screen.restore_cursor,  # DECRC
    "\x1b9": Screen.forward_index,  # DECFI
    "\x1b=": partial(Screen.switch, mode=modes.APPLICATION_KEYPAD, on=True),  # DECKPAM
    "\x1b>": partial(Screen.switch, mode=modes.APPLICATION_KEYPAD, on=False),  # DECKPNM
    "\x1bD": Screen.index,  # IND
    "\x1bE": Screen.next_row,  # NEL
    "\x1bH": Screen.set_tab_stop,  # HTS
    "\x1bM": Screen.reverse_index,  # RI
    "\x1bN": partial(Screen.shift_once, slot=2),  # SS2
    "\x1bO": partial(Screen.shift_once, slot=3),  # SS3
    "\x1bc": Screen.reset,  # RIS
    "\x1bn": partial(Screen.shift, slot=2),  # LS2
    "\x1bo": partial(Screen.shift, slot=3),  # LS3
    "\x1b#8": Screen.alignment_display,  # DECALN
    **{
        f"\x1b{introducer}{letter}": partial(Screen.designate, slot=slot, letter=letter)  # SCS
        for slot, introducer in enumerate("()*+")
        for letter in map(chr, range(0x30, 0x7F))
    },
}

# By private marker, intermediates and final: the action, and the default of each parameter (None takes any number).
_CSI: dict[str, tuple[Action, tuple[int, ...] | None]] = {
    "@": (Screen.insert_cells, (1,)),  # ICH
    "A": (Screen.up, (1,)),  # CUU
    "B": (Screen.down, (1,)),  # CUD
    "C": (Screen.forward, (1,)),  # CUF
    "D": (Screen.back, (1,)),  # CUB
    "E": (Screen.next_line, (1,)),  # CNL
    "F": (Screen.previous_line, (1,)),  # CPL
    "G": (Screen.move_to_column, (1,)),  # CHA
    "H": (Screen.move_to, (1, 1)),  # CUP
    "I": (Screen.tabs_forward, (1,)),  # CHT
    "J": (Screen.erase_display, (0,)),  # ED
    "K": (Screen.erase_line, (0,)),  # EL
    "L": (Screen.insert_rows, (1,)),  # IL
    "M": (Screen.delete_rows, (1,)),  # DL
    "P": (Screen.delete_cells, (1,)),  # DCH
    "S": (Screen.scroll_up, (1,)),  # SU
    "T": (Screen.scroll_down, (1,)),  # SD
    "X": (Screen.erase_cells, (1,)),  # ECH
    "Z": (Screen.tabs_back, (1,)),  # CBT
    "`": (Screen.move_to_column, (1,)),  # HPA
    "a": (Screen.move_columns_on, (1,)),  # HPR
    "c": (partial(replies.identity, reply="\x1b[?62;6;22c"), (0,)),  # DA1: a VT220 with selective erase and colour
    "d": (Screen.move_to_row, (1,)),  # VPA
    "e": (Screen.move_rows_on, (1,)),  # VPR
    "f": (Screen.move_to, (1, 1)),  # HVP
    "g": (Screen.clear_tab_stop, (0,)),  # TBC
    "h": (partial(_switch, sign=-1, on=True), None),  # SM
    "l": (partial(_switch, sign=-1, on=False), None),  # RM
    "n": (replies.status, (0,)),  # DSR, CPR
    "r": (Screen.set_region, (1, 0)),  # DECSTBM
    "s": (Screen.set_sides, (1, 0)),  # DECSLRM, SCOSC
    "t": (_window, (0, 0)),  # XTWINOPS
    "u": (Screen.restore_cursor, ()),  # SCORC
    " @": (Screen.scroll_left, (1,)),  # SL
    " A": (Screen.scroll_right, (1,)),  # SR
    " q": (_shape_cursor, (0,)),  # DECSCUSR
    "!p": (Screen.soft_reset, ()),  # DECSTR
    '"q': (Screen.protect, (0,)),  # DECSCA
    "$p": (partial(replies.mode, private=False), (0,)),  # DECRQM
    "'}": (Screen.insert_columns, (1,)),  # DECIC
    "'~": (Screen.delete_columns, (1,)),  # DECDC
    "<u": (_on_keyboard(Keyboard.pop), (1,)),  # this and the other three that end in u are kitty's
    "=u": (_on_keyboard(Keyboard.set_flags), (0, 1)),
    # DA2. From patch 277 on vim uses SGR mouse reports.
    ">c": (partial(replies.identity, reply="\x1b[>1;277;0c"), (0,)),
    ">m": (_on_keyboard(Keyboard.modify), (0, 0)),  # XTMODKEYS
    ">n": (_on_keyboard(Keyboard.modify), (2,)),  # turns one off
    ">q": (partial(replies.identity, reply="\x1bP>|casper-screen\x1b\\"), (0,)),  # XTVERSION
    ">u": (_on_keyboard(Keyboard.push), (0,)),
    "?J": (partial(Screen.erase_display, selective=True), (0,)),  # DECSED
    "?K": (partial(Screen.erase_line, selective=True), (0,)),  # DECSEL
    "?h": (partial(_switch, sign=1, on=True), None),  # DECSET
    "?l": (partial(_switch, sign=1, on=False), None),  # DECRST
    "?m": (_on_keyboard(Keyboard.report_level), (0,)),  # XTQMODKEYS
    "?n": (replies.private_status, (0,)),  # DECXCPR
    "?r": (_restore_modes, None),  # XTRESTORE
    "?s": (_save_modes, None),  # XTSAVE
    "?u": (_on_keyboard(Keyboard.report_flags), ()),
    "?$p": (partial(replies.mode, private=True), (0,)),  # DECRQM
}

_TO_A_CELL = re.compile(r"([1-9][0-9]*);([1-9][0-9]*)H")
_CSI_PARTS = re.compile(r"([<-?]?)([0-9;]*)([ -/]*[@-~])")


def _ignore(_: Screen) -> None:
    pass


def parse_csi(body: str) -> tuple[Action, tuple[int, ...]]:
    """The action and arguments of `CSI body`. SGR and REP are not among them: the parser has those."""
    if cell := _TO_A_CELL.fullmatch(body):  # there are too many of these to remember them all
        return Screen.move_to, (int(cell[1]), int(cell[2]))
    parts = _CSI_PARTS.fullmatch(body)
    if not parts or (name := parts[1] + parts[3]) not in _CSI:
        return _ignore, ()
    action, defaults = _CSI[name]
    numbers = parse_numbers(parts[2])
    if defaults is None:
        return action, tuple(numbers)
    numbers += defaults[len(numbers) :]
    return action, tuple([number or default for number, default in zip(numbers, defaults, strict=False)])


def parse_numbers(parameters: str) -> list[int]:
    return [min(int(digits or 0), _LARGEST_PARAMETER) for digits in parameters.split(";")]
