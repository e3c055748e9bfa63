from casper_core.system.escapes import harmless, split_at_sequences


def test_text_is_split_at_every_sequence_and_colours_keep_their_codes():
    text = "a\x1b[1;31mb\x1b[?25lc\x1b]0;never ended\nd\x1b[m"
    assert split_at_sequences(text) == [(None, "a"), ("1;31", "b"), (None, "c"), (None, "\nd"), ("", "")]


def test_harmless_text_has_no_sequence_or_control_character():
    assert harmless("\x1b]0;title\aé\x1b[31m\tb\r\x9b\0\n\x1b[3") == "é\tb\n"
