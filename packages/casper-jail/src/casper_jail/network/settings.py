"""Where package managers usually keep their settings."""

import os

from casper_jail.paths import home, read_file, resolve

_VARIABLES = ("PIP_", "UV_", "NPM_CONFIG_", "PNPM_CONFIG_", "YARN_", "CARGO_", "GOPROXY", "GOSUMDB", "CONDA", "MAMBA")
_NAMED_BY = ("PIP_CONFIG_FILE", "UV_CONFIG_FILE", "NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "CONDARC", "GOENV")
_IN_HOME = (".pip/pip.conf", ".npmrc", ".yarnrc", ".yarnrc.yml", ".condarc", ".conda/.condarc", ".mambarc")
_IN_CONFIG = ("pip/pip.conf", "uv/uv.toml", "pnpm/rc", "pnpm/config.yaml", "go/env", "conda/.condarc")
_IN_SYSTEM = ("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml", "/etc/npmrc", "/etc/conda/.condarc")


def config_home() -> str:
    return os.environ.get("XDG_CONFIG_HOME") or f"{home()}/.config"


def cargo_files() -> list[str]:
    return [f"{os.environ.get('CARGO_HOME') or f'{home()}/.cargo'}/{name}" for name in ("config.toml", "config")]


def settings_text() -> bytes:
    """The text of the usual settings. It shows when they change; only the managers know what it means."""
    files = [f"{home()}/{name}" for name in _IN_HOME] + [f"{config_home()}/{name}" for name in _IN_CONFIG]
    files += *_IN_SYSTEM, *cargo_files(), *filter(None, map(os.environ.get, _NAMED_BY))
    variables = sorted(f"{name}={os.environ[name]}" for name in os.environ if name.upper().startswith(_VARIABLES))
    texts = [read_file(resolve(file) or file) for file in files if os.access(file, os.R_OK)]
    return b"\0".join([*texts, *map(os.fsencode, variables)])
