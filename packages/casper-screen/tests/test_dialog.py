import sys
from pathlib import Path


def test_discarding(spawn, screen_snapshot):
    dialog = Path(__file__).with_name("dialog.py")  # a Textual app
    app = spawn([sys.executable, dialog], rows=9, cols=40)
    app.click_on("Discard", timeout=60)
    app.match_snapshot(screen_snapshot)  # waits for it
