from xml.etree import ElementTree

from casper_screen import Terminal


def elements(output, tag):
    terminal = Terminal(2, 20)
    terminal.feed(b"\x1b[?25l" + output.encode())
    return list(ElementTree.fromstring(terminal.snapshot().svg()).iter("{http://www.w3.org/2000/svg}" + tag))


def test_text_is_escaped_and_placed_by_cell():
    texts = elements(" <a&b>日\x1b[1;31mx\uffff", "text")
    assert [(text.text, int(text.get("x"))) for text in texts] == [("<a&b>", 21), ("日", 66), ("x", 84), ("\ufffd", 93)]
    assert (texts[2].get("fill"), texts[2].get("font-weight")) == ("#cd0000", "bold")


def test_reverse_swaps_the_colours_and_hidden_text_is_left_out():
    output = "\x1b[7;34ma\x1b[0;8msecret"
    assert [(text.text, text.get("fill")) for text in elements(output, "text")] == [("a", "#000000")]
    assert [rect.get("fill") for rect in elements(output, "rect")] == ["#000000", "#0000ee"]


def test_braille_is_drawn_a_dot_at_a_time():
    assert elements("⠁⣿⠀", "text") == []
    assert elements("⠁⣿⠀", "path")[0].get("d").count("M") == 9


def test_a_run_of_spaces_is_preserved_by_the_element_that_holds_it():
    [text] = elements("a   b", "text")
    assert (text.text, text.get("{http://www.w3.org/XML/1998/namespace}space")) == ("a   b", "preserve")
