"""Fuzz the reading and placing of patches, and the matching of edits. No file is touched.

    pip install atheris ./packages/casper-core
    python fuzz/patches.py -max_total_time=120 -max_len=256

Nothing may raise but a Failure, a diff must lead from one text to the other, and an edit must alter only the words
that it was asked to.
"""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["casper_core"]):
    from casper_core.errors import Failure
    from casper_files.change.diff.unified import hunks
    from casper_files.change.match.loose import normalize
    from casper_files.change.match.replacing import replace
    from casper_files.change.patch.applying import Patcher
    from casper_files.change.patch.binary import patched
    from casper_files.change.patch.parse import parse

# Headers hide behind regular expressions, where coverage cannot lead the fuzzer, so spare bytes stand for them.
_HEAD = "--- a/f\n+++ b/f\n"
_PIECES = [_HEAD, "diff --git a/f b/f\n", "diff --git ", "--- ", "+++ ", "/dev/null\n", "rename from ", "rename to "]
_PIECES += ["new file mode 100644\n", "old mode ", "index ", "GIT binary patch\n", "literal 1\n", "delta 4\n", '"\\303']
_PIECES += ["@@\n", "@@ a\n", "@@ -1 +1 @@\n", "@@ -0,0 +1,2 @@\n", "@@ -2,2 +2,2 @@\n", "\\ No newline\n", "-- \n"]
_PIECES += ["*** Begin Patch\n", "*** End Patch\n", "*** Update File: f\n", "*** Add File: ", "*** Move to: g\n"]
_PIECES += ["*** End of File\n", "```\n", "-a\n", "+b\n", " a\n", "a\n", "\r\n", "    ", "\t", "“", "\xa0", "\udcfc"]
_EXPANSIONS = {0x80 + number: _PIECES[number % len(_PIECES)] for number in range(0x80)}


def check(data: bytes) -> None:
    text, one, other = [*(part.decode("latin-1").translate(_EXPANSIONS) for part in data.split(b"\0", 2)), "", ""][:3]
    with suppress(Failure):
        for file in parse(one):
            if file.binary:
                patched(text.encode("utf-8", "surrogateescape"), file.binary, 1000)
            patcher = Patcher(text, file.hunks)
            patcher.run()
            patcher.result()
    if text != one:
        [file] = parse(f"diff --git a/f b/f\n{_HEAD}{hunks(text, one)}")
        patcher = Patcher(text, file.hunks)
        patcher.run()
        assert patcher.result() == one
    with suppress(Failure):
        if one:
            edited, _ = replace(text, one, other, False, exactly=False, max_size=1 << 20)
            before, old, new, after = (normalize(part).replace("\n", "") for part in (text, one, other, edited))
            places = [at for at in range(len(before) + 1) if before.startswith(old, at)]
            assert after in [before[:at] + new + before[at + len(old) :] for at in places]


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
