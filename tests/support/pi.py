"""A real Pi in a World, which knows no model but the scripted one."""

import json
import subprocess

from support.model import Model
from support.tmux import Screen
from support.world import REPOSITORY, missing

EXECUTABLE = REPOSITORY / ".cache/pi/bin/pi"
MODELS = [{"id": "mock-sonnet", "reasoning": True, "input": ["text", "image"]}, {"id": "mock-haiku"}]
# Two families with ties, as in Pi's own catalogue, at so many dollars for a million tokens in and out.
PRICED = [
    {
        "id": name,
        "reasoning": True,
        "thinkingLevelMap": {"max": "max"},
        "cost": {"input": price, "output": 5 * price, "cacheRead": 0, "cacheWrite": 0},
    }
    for name, price in [
        ("mock-sonnet-4-6", 3),
        ("mock-sonnet-5", 3),
        ("mock-haiku-4-5-20251001", 1),
        ("mock-haiku-5-5", 1),
        ("mock-haiku-4-5", 1),
    ]
]


class Pi:
    """Puts `pi` on the world's PATH, with `mock/mock-sonnet` as its default. Use it in a `with`."""

    def __init__(self, world, models=MODELS):
        if not EXECUTABLE.exists():
            missing("Pi is not installed; run scripts/install-pi")
        self.world = world
        self.model = Model()
        self.directory = world.home / ".pi/agent"
        provider = {"baseUrl": self.model.url, "api": "openai-completions", "apiKey": "dummy", "models": models}
        self.write("models.json", {"providers": {"mock": provider}})
        self.settings = {}
        self._screens = []
        self.configure(defaultProvider="mock", defaultModel=models[0]["id"], retry={"enabled": False})
        world.env |= {
            "PATH": f"{EXECUTABLE.parent}:{world.env['PATH']}",
            "PI_CODING_AGENT_DIR": str(self.directory),
            "PI_OFFLINE": "1",
            "PI_SKIP_VERSION_CHECK": "1",
        }

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for screen in self._screens:
            screen.close()
        self.model.close()

    def write(self, name, value):
        """A JSON file in Pi's agent directory."""
        return self.world.write(self.directory / name, json.dumps(value))

    def configure(self, **settings):
        self.settings |= settings
        self.write("settings.json", self.settings)

    def install_extension(self, jail=True):
        """Have every Pi in this world load casper's extension."""
        if not jail:
            self.world.env["CASPER_JAIL"] = "0"
        self.configure(extensions=[self.world.raw("pi-extension").stdout.decode().removesuffix("\n")])
        return self

    def run(self, *argv, env=None):
        """`pi -p` to its end."""
        return subprocess.run(
            [EXECUTABLE, "-p", *argv],
            cwd=self.world.cwd,
            env=self.world.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def results(self, *answers, argv=(), env=None):
        """What the model is told by the tools that `answers` use, in `pi -p`."""
        self.model.script(*answers)
        done = self.run(*argv, "go", env=env)
        assert done.returncode == 0, done.stderr
        return self.model.requests[-1].results

    def interactive(self, *argv, rows=40, cols=100):
        """Pi in a terminal. Give the first prompt in `argv`: Pi ignores Enter while it starts."""
        self._screens.append(screen := Screen(self.world, [EXECUTABLE, *argv], rows, cols))
        return screen
