"""Wrapping the main screen and its scrollback anew for another width."""

from ._line import Line


def rewrap(
    above: list[Line], grid: list[Line], cursor: tuple[int, int], rows: int, cols: int
) -> tuple[list[Line], int, tuple[int, int]]:
    """All the new lines, the index of the one that comes to the top of the screen, and the cursor among them.

    The cursor stays on its character. A column equal to the width is a pending wrap.
    """
    height = max([cursor[0], *(row for row, line in enumerate(grid) if line.used())]) + 1
    old = above + grid[:height]
    cursor_row = len(above) + cursor[0]
    lines = [Line(cols)]
    x = top = 0
    for number, line in enumerate(old):
        start, end = 0, line.used()
        if number == cursor_row:
            end = max(end, cursor[1])  # a prompt keeps the space that ends it
            moved = len(lines) - 1, x
        if number == len(above):
            top = len(lines) - 1
        while start < end:
            stop = end if end - start <= cols - x else line.start_of(start + cols - x)
            if stop <= start and x:
                lines[-1].wrap(x)
                lines.append(Line(cols))
                x = 0
                continue
            stop = max(stop, start + 1)  # on a screen of one column, a wide character becomes blanks
            lines[-1].copy_from(line, start, stop, x)
            if number == cursor_row and start <= cursor[1] <= stop:
                moved = len(lines) - 1, x + cursor[1] - start
            start, x = stop, x + stop - start
        if not line.wrapped_at and number < len(old) - 1:
            lines.append(Line(cols))
            x = 0
    # A full screen stays full, from the scrollback if need be. One that was cleared does not get its past back.
    overflow = max(0, len(lines) - rows)
    top = overflow if height == len(grid) else max(top, overflow)
    return lines, min(top, moved[0]), moved
