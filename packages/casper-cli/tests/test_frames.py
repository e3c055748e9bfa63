import json
import random

from casper_cli.surface import frames
from casper_core.system.width import width

FIELDS = {
    "open": {"rows": int, "cols": int, "holds": bool},
    "resize": {"rows": int, "cols": int, "holds": bool},
    "key": {"key": str, "state": str},
    "mouse": {"kind": str, "row": int, "col": int},
}


def test_any_line_is_a_frame_with_every_field_of_its_kind():
    rng = random.Random(7)
    values = [None, True, -1, 2.5, 1e300, "x", "\ud800", "7", [], {}]
    for _ in range(3000):
        event = rng.choice([*FIELDS, "tick", "close", *values])
        given = {"event": event} | {
            name: rng.choice(values) for name in ("rows", "cols", "key", "state", "kind", "row")
        }
        frame = frames.parse(json.dumps(given).encode()[: rng.choice([None, None, -1])])
        assert frame["event"] in (event, "tick")
        assert all(type(frame[name]) is kind for name, kind in FIELDS.get(frame["event"], {}).items())


def test_a_draw_is_the_start_of_each_line_that_fits():
    rng = random.Random(8)
    for _ in range(500):
        lines = [[{"text": "".join(rng.choices("a日 ", k=rng.randrange(5)))} for _ in range(4)] for _ in range(3)]
        rows, cols = rng.randrange(5), rng.randrange(12)
        drawn = frames.draw(lines, None, rows, cols)["lines"]
        assert len(drawn) == min(rows, 3)
        for line, fitted in zip(lines, drawn, strict=False):
            whole, kept = ("".join(span["text"] for span in spans) for spans in (line, fitted))
            assert whole.startswith(kept) and min(width(whole), cols - 1) <= width(kept) <= cols
