"""Two braille games for a terminal: dino and birdy."""
