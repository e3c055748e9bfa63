from casper_shell.progress import Progress


def test_an_open_line_is_sent_once_and_again_if_it_is_redrawn():
    pieces = []
    progress = Progress(pieces.append)
    for lines, open_line in [(b"a\n", b"1%"), (b"", b"1%"), (b"", b"50%"), (b"50% done\n", b""), (b"", b"")]:
        progress.add(lines)
        progress.send(open_line)
    assert pieces == ["a\n1%", "\n50%", " done\n"]


def test_a_flood_is_sent_by_its_end_with_a_count_of_the_rest():
    pieces = []
    progress = Progress(pieces.append)
    for _ in range(100):
        progress.add(b"y\n" * 10_000)
    progress.add(b"end\n")
    progress.send(b"")
    assert pieces[0].startswith(f"… {2_000_004 - 16384} bytes skipped …\n") and pieces[0].endswith("y\nend\n")
