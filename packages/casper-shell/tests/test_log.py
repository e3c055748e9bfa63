import random

from casper_shell.log import RING_BYTES, Log


def test_a_reader_gets_every_byte_or_is_told_how_many_it_lost(tmp_path):
    rng = random.Random(5)
    writer, reader = Log(str(tmp_path)), Log(str(tmp_path))
    written, at, losses = bytearray(), 0, 0
    for size in (0, 10, RING_BYTES // 2, RING_BYTES // 2 + 7, 1, RING_BYTES + 99, 70_000):
        writer.append(data := rng.randbytes(size))
        written += data
        lost, read = reader.since(at)
        assert read == written[at + lost :]
        at, losses = len(written), losses + bool(lost)
    assert losses == 1 and (tmp_path / "log").stat().st_size <= RING_BYTES + 8
    writer.close()
    reader.close()
