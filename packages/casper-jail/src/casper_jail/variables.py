"""The environment inside a jail: a short list of variables, so that no key or token gets in."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy

# A last * stands for any ending.
_PASSED = (
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "COLORTERM", "LANG", "LC_*", "TZ",
    "XDG_CONFIG_HOME", "XDG_DATA_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
    "GIT_AUTHOR_*", "GIT_COMMITTER_*", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM",
    "VIRTUAL_ENV", "PYENV_ROOT", "PYENV_VERSION", "PYTHONUSERBASE", "CONDA_PREFIX", "CONDA_DEFAULT_ENV",
    "MAMBA_ROOT_PREFIX", "NVM_DIR", "NVM_BIN", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HOME", "GOROOT", "GOPATH",
    "JAVA_HOME",
)  # fmt: skip
# The real caches stay read-only, because programs outside the jail run what they hold.
_CACHES = {
    "XDG_CACHE_HOME": "",
    "PIP_CACHE_DIR": "/pip",
    "UV_CACHE_DIR": "/uv",
    "npm_config_cache": "/npm",
    "GOCACHE": "/go-build",
}
# Without the network nothing can be added to these, so the real ones are of more use.
_DOWNLOADS = {"CARGO_HOME": "/cargo", "GOMODCACHE": "/go-mod"}


def jailed_environment(policy: Policy, env: dict[str, str]) -> dict[str, str]:
    """Those of `env` that `policy` lets in, with temporary files and caches pointed into its tmp."""
    names = {*_PASSED, *policy.env}
    starts = tuple(name[:-1] for name in names if name.endswith("*"))
    passed = {name: value for name, value in env.items() if name in names or name.startswith(starts)}
    caches = _CACHES | _DOWNLOADS if policy.reach else _CACHES
    return passed | {name: f"{policy.tmp}/.cache{place}" for name, place in caches.items()} | {"TMPDIR": policy.tmp}
