import random
import re

from casper_shell.repeats import Repeats


def unfolded(text):
    def run(found):
        return (found[1].replace(b"(blank line)", b"") + b"\n") * int(found[2])

    return re.sub(rb"(.*) \(repeated (\d+) times\)\n", run, text)


def test_folding_loses_nothing_and_never_grows_wherever_the_text_is_split():
    rng = random.Random(16)
    shorter = 0
    for _ in range(1000):
        runs = [rng.choice([b"", b"}", b"a long line", b"line"]) + b"\n" for _ in range(rng.randrange(6))]
        text = b"".join(line * rng.choice([1, 2, 3, 40]) for line in runs) + rng.choice([b"", b"line"])
        cuts = sorted(rng.choices(range(len(text) + 1), k=3))
        repeats = Repeats()
        pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        folded = b"".join(map(repeats.feed, pieces)) + repeats.finish()
        assert unfolded(folded) == text and len(folded) <= len(text)
        shorter += len(folded) < len(text)
    assert shorter > 300
