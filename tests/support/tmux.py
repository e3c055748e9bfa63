"""A shell in a tmux server of the test's own: a real terminal that is not ours."""

import subprocess

from support.world import eventually, program


class Tmux:
    def __init__(self, world, rows=30, cols=100):
        self._argv = [program("tmux"), "-u", "-f", "/dev/null", "-S", str(world.root / "tmux")]
        self._env = world.env
        self.run("new-session", "-d", "-x", cols, "-y", rows, "-c", world.cwd, "bash --norc --noprofile")

    def __enter__(self):
        return self

    def __exit__(self, *raised):
        self.run("kill-server")

    def run(self, *words):
        return subprocess.run([*self._argv, *map(str, words)], env=self._env, capture_output=True, text=True).stdout

    def type(self, text, *keys):
        self.run("send-keys", "-l", text)
        self.press(*keys)

    def press(self, *keys):
        self.run("send-keys", *keys)

    def screen(self):
        return self.run("capture-pane", "-p")

    def wait_for(self, text):
        try:
            eventually(lambda: text in self.screen(), 40)
        except AssertionError:
            raise AssertionError(f"{text!r} never showed on:\n{self.screen()}") from None
