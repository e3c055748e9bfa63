"""The variables that a jail lets in by name, less any credential in them."""

from __future__ import annotations

from casper_jail.credentials import is_proxy, is_secret, without

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_PLAIN = {
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "COLORTERM", "LANG", "LANGUAGE", "TZ", "CI", "NO_COLOR",
    "FORCE_COLOR", "SOURCE_DATE_EPOCH", "NODE_ENV", "RAILS_ENV", "RACK_ENV", "MIX_ENV", "CC", "CXX", "CFLAGS",
    "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "MAKEFLAGS", "CMAKE_GENERATOR", "CMAKE_BUILD_TYPE", "RUSTFLAGS", "RUSTDOCFLAGS",
    "RUST_BACKTRACE", "RUST_LOG", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED", "PYTHONIOENCODING", "PYTHONNOUSERSITE",
    "PYTHONUNBUFFERED", "PYTHONUTF8", "PYTHONWARNINGS", "OMP_NUM_THREADS", "CUDA_VISIBLE_DEVICES", "NODE_OPTIONS",
    "JAVA_TOOL_OPTIONS", "JAVA_OPTS", "MAVEN_OPTS", "GRADLE_OPTS",
}  # fmt: skip
# Where things are installed, and which version is chosen.
_PLACES = {
    "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM", "VIRTUAL_ENV", "PYENV_ROOT", "PYENV_VERSION", "PYTHONUSERBASE", "NVM_DIR", "NVM_BIN",
    "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "JAVA_HOME", "VOLTA_HOME", "FNM_DIR", "SDKMAN_DIR", "RBENV_ROOT",
    "RBENV_VERSION", "BUN_INSTALL", "DENO_INSTALL", "HOMEBREW_PREFIX", "PLAYWRIGHT_BROWSERS_PATH", "GRADLE_USER_HOME",
    "PYTHONPATH",
}  # fmt: skip
_GO = {
    "GOROOT", "GOPATH", "GOMODCACHE", "GOENV", "GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB",
    "GOINSECURE", "GOFLAGS", "GOVCS", "GOOS", "GOARCH", "GOTOOLCHAIN", "GOWORK", "GOEXPERIMENT", "GO111MODULE",
    "CGO_ENABLED",
}  # fmt: skip
_NAMES = _PLAIN | _PLACES | _GO | {"CONDARC", "MAMBARC"}
PACKAGE_MANAGERS = (
    "PIP_", "UV_", "NPM_CONFIG_", "npm_config_", "PNPM_", "pnpm_config_", "YARN_", "COREPACK_", "CARGO_", "CONDA_",
    "MAMBA_",
)  # fmt: skip
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_FAMILIES = (*PACKAGE_MANAGERS, "LC_", "GIT_AUTHOR_", "GIT_COMMITTER_", "ASDF_", "MISE_")


def passed(env: Mapping[str, str], proxies: bool) -> dict[str, str]:
    """Those of `env` that any jail lets in. Without `proxies`, none that would lead a program past the jail's own."""
    kept = {}
    for name in env:
        if name in _NAMES:
            kept[name] = without(env[name])
        elif proxies and name.upper() in _PROXIES and "@" not in env[name]:
            kept[name] = env[name]
        elif name.startswith(_FAMILIES) and not is_secret(name) and not name.endswith("_USERNAME"):
            if not is_proxy(name):
                kept[name] = without(env[name])
            elif proxies:
                kept[name] = without_login(env[name])
    return kept


def without_login(proxy: str) -> str:
    """A proxy's address, which may have a password though it has no scheme."""
    return without(proxy) if "://" in proxy else proxy.rpartition("@")[2]
