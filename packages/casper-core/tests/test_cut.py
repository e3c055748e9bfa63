import random
import re
from pathlib import Path

from casper_core.call import Call
from casper_core.cut import SPILLS_KEPT, Ends, cut
from casper_core.settings import Settings


def test_a_stream_is_cut_as_its_whole_text_would_be():
    rng = random.Random(3)
    for _ in range(300):
        limit = rng.randrange(1, 60)
        text = "".join(rng.choices("aé€😀", k=rng.randrange(120)))
        data, call = text.encode(), Call("/", Settings({"output_bytes": limit}))
        ends, step = Ends(limit, call), rng.randrange(1, 50)
        for start in range(0, len(data), step):
            ends.add(data[start : start + step])
        said = cut(call, ends.finish().decode())
        if len(data) <= limit:
            assert said == text
            continue
        head, dropped, total, tail, path = re.fullmatch(
            r"(.*)\n… (\d+) bytes dropped, of (\d+) …\n(?:(.+)\n)?The whole text is in (.*)", said
        ).groups("")
        assert text.startswith(head) and text.endswith(tail) and Path(path).read_text() == text
        assert all(limit // 2 - 4 < len(end.encode()) <= limit // 2 for end in (head, tail))
        assert int(total) == len(data) == int(dropped) + len((head + tail).encode())
    assert len(list(Path(path).parent.iterdir())) == SPILLS_KEPT


def test_it_says_when_the_whole_text_cannot_be_kept(tmp_path, monkeypatch):
    (tmp_path / "casper").touch()
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    assert "could not be kept" in cut(Call("/", Settings({"output_bytes": 2})), "abcdef")
