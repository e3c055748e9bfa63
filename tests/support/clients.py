"""The MCP clients that scripts/install-clients installs, each set up with its lines from docs/harnesses.md.

What is added here only points a client at the scripted model, and turns off its telemetry and updates.
"""

import json
import os
import re
import socket
import subprocess

from support.world import REPOSITORY, missing

INSTALLED = REPOSITORY / ".cache/clients"
NODE = REPOSITORY / ".cache/pi/pi-node"
PROMPT = "Fix the failing test."
KEY = "dummy-key"


def manual(heading):
    """The first block of code under a heading."""
    section = (REPOSITORY / "docs/harnesses.md").read_text().partition(f"\n## {heading}\n")[2]
    return re.search(r"^```\w+\n(.*?)^```", section, re.MULTILINE | re.DOTALL)[1]


def require_only_loopback():
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "these tests run only where there is no network; use `make test-clients`"


def run(name, casper, model):
    """What the client prints, once it has played the model's script in casper's project."""
    require_only_loopback()
    if not (INSTALLED / name / "installed").exists():
        missing(f"{name} is not installed; run scripts/install-clients {name}")
    argv, env = CLIENTS[name](INSTALLED / name, casper, model)
    env = casper.env | {"TMPDIR": str(casper.runtime), "PWD": str(casper.cwd), "DO_NOT_TRACK": "1"} | env
    done = subprocess.run(
        argv, env=env, cwd=casper.cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=280
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _codex(installed, casper, model):
    casper.write(casper.home / ".codex/config.toml", manual("Codex"))
    settings = [
        "model_provider='scripted'",
        f"model_providers.scripted={{name='scripted',base_url='{model.url}/v1',env_key='OPENAI_API_KEY'}}",
        "analytics.enabled=false",
        "feedback.enabled=false",
        "otel.metrics_exporter='none'",
        "check_for_update_on_startup=false",
    ]
    flags = [f"--config={setting}" for setting in settings]
    argv = [NODE, installed / "node_modules/.bin/codex", "exec", "--skip-git-repo-check", *flags, PROMPT]
    return argv, {"OPENAI_API_KEY": KEY}


def _gemini(installed, casper, model):
    settings = json.loads(manual("Gemini CLI")) | {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    casper.write(casper.home / ".gemini/settings.json", json.dumps(settings))
    casper.write(casper.home / ".gemini/trustedFolders.json", json.dumps({str(casper.cwd): "TRUST_FOLDER"}))
    argv = [NODE, installed / "node_modules/.bin/gemini", "--model", "gemini-2.5-pro", "--prompt", PROMPT]
    return argv, {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": model.url}


def _opencode(installed, casper, model):
    casper.write(casper.home / ".config/opencode/opencode.json", manual("OpenCode"))
    provider = {"npm": "@ai-sdk/openai", "options": {"baseURL": f"{model.url}/v1"}, "models": {"model": {}}}
    settings = {"provider": {"scripted": provider}, "model": "scripted/model", "autoupdate": False, "share": "disabled"}
    off = {f"OPENCODE_DISABLE_{what}": "1" for what in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")}
    # The package's install script, which is not run, would link this.
    machine = {"x86_64": "x64-baseline", "aarch64": "arm64"}[os.uname().machine]
    argv = [installed / f"node_modules/opencode-linux-{machine}/bin/opencode", "run", PROMPT]
    return argv, off | {"OPENAI_API_KEY": KEY, "OPENCODE_CONFIG_CONTENT": json.dumps(settings)}


def _framework(installed, casper, model):
    env = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{model.url}/v1"}
    off = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "FASTMCP_CHECK_FOR_UPDATES": "off"}
    return [installed / "bin/python", "-c", manual(installed.name)], env | off


CLIENTS = {
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
    "openai-agents": _framework,
    "pydantic-ai": _framework,
}
