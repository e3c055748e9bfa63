"""Snapshots of real programs, with no wait but match_snapshot()."""

import re
import sys
from pathlib import Path

from casper_screen import Region

CLOCK = """
from datetime import datetime
from textual.app import App
from textual.widgets import Label, OptionList

class Menu(App):
    CSS = '''
    Screen, OptionList, OptionList:focus { background: #101820; background-tint: #101820; color: #fff; border: none }
    OptionList:focus > .option-list--option-highlighted { background: #f2aa4c; color: #000; text-style: bold }
    '''

    def compose(self):
        yield Label()
        yield OptionList("Open", "Save", "Quit")

    def on_mount(self):
        self.set_interval(0.05, lambda: self.query_one(Label).update(f"Tick {datetime.now().microsecond}"))

Menu().run()
"""


def test_neovim(need, spawn, screen_snapshot):
    """What is below the text differs between its versions."""
    need("nvim")
    look = "set notermguicolors notitle laststatus=0"
    nvim = spawn(["nvim", "--clean", "--cmd", look, "+call setline(1, ['one', 'two'])"], rows=5, cols=20)
    nvim.wait_for("two", 30)
    nvim.press(*"ddpAs", "esc")
    nvim.match_snapshot(screen_snapshot, mask=[Region(row=2)], timeout=30)


def test_htop(need, spawn, screen_snapshot):
    need("htop")
    meters = "left_meters=Clock\nleft_meter_modes=2\nright_meters=Blank\nright_meter_modes=2\n"
    Path("htoprc").write_text(f"fields=2 1\nsort_key=1\n{meters}")
    watched = spawn(["sleep", "300"])
    htop = spawn(["env", "HTOPRC=htoprc", "htop", "--delay=1", f"--pid={watched.pid}"], rows=7, cols=40)
    htop.match_snapshot(screen_snapshot, mask=[re.compile(r"\d\d:\d\d:\d\d")], timeout=30)


def test_textual(spawn, screen_snapshot):
    app = spawn([sys.executable, "-c", CLOCK], rows=5, cols=20)
    app.wait_style("Open", 60, highlighted=True)
    app.wait_style("Save", highlighted=False)
    app.press("down")
    app.match_snapshot(screen_snapshot, mask=[re.compile(r"\d+")], timeout=30)
