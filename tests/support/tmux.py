"""A real terminal that is not ours."""

import subprocess

from support.world import alive, eventually, program


class Screen:
    """A program in a tmux server of its own."""

    def __init__(self, world, argv, rows=30, cols=100):
        self._world = world
        self._tmux = [program("tmux"), "-u", "-f", "/dev/null", "-S", world.root / "tmux"]
        self.pid = int(self.tmux("new-session", "-dP", "-F#{pane_pid}", f"-x{cols}", f"-y{rows}", "env", *argv))

    def __enter__(self):
        return self

    def __exit__(self, *raised):
        self.close()

    def tmux(self, *words):
        options = {"cwd": self._world.cwd, "env": self._world.env, "stdin": subprocess.DEVNULL, "timeout": 60}
        return subprocess.check_output([*self._tmux, *words], encoding="utf-8", **options)

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def until(self, check, *flags, wanted="something else"):
        """The first true value of `check(text)`. Take all that a step needs from that one look: the next may catch
        the program half way through a frame."""
        try:
            return eventually(lambda: check(self.text(*flags)), 60)
        except AssertionError:
            raise AssertionError(f"wanted {wanted}, but the screen is:\n{self.text()}") from None

    def wait(self, *texts, gone=()):
        """The screen, once it shows all of `texts` and none of `gone`."""

        def showing(text):
            return all(part in text for part in texts) and not any(part in text for part in gone) and text

        return self.until(showing, wanted=f"{texts} without {gone}")

    def type(self, text, *keys):
        """Send these exact bytes, as a terminal would, and then press `keys`."""
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))
        if keys:
            self.press(*keys)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def prompt(self, text):
        self.type(text, "Enter")

    def resize(self, rows, cols):
        self.tmux("resize-window", f"-x{cols}", f"-y{rows}")

    def close(self):
        # The server ends with its program, so it may be gone at any moment.
        subprocess.run([*self._tmux, "kill-server"], env=self._world.env, capture_output=True, timeout=60)
        eventually(lambda: not alive(self.pid), 60)
