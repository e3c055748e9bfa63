import random

from casper_cli.mcp.lines import Lines, Oversized


def test_lines_do_not_depend_on_how_the_bytes_arrive():
    chance = random.Random(1)
    for _ in range(200):
        sent = [bytes(chance.choices(b"ab \r", k=chance.choice([0, 1, 5, 599, 600, 601, 3000]))) for _ in range(6)]
        data, lines, got = b"\n".join(sent) + b"\n", Lines(600), []
        while data:
            size = chance.choice([1, 7, 500, 10000])
            got += lines.feed(data[:size])
            data = data[size:]
        expected = [("ends", line[:256] + line[-256:]) if len(line) > 600 else line for line in sent if line.strip()]
        assert [("ends", line.ends) if isinstance(line, Oversized) else line for line in got] == expected
