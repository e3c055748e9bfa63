"""The variables that send a jailed program's requests to its proxy."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
_YARN = ("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")  # Yarn reads no others since version 2
_EXCEPTIONS = ("NO_PROXY", "no_proxy")
_LOOPBACK = "localhost,.localhost,127.0.0.1,0.0.0.0,::1"
_DEFAULTS = {"MAVEN_ARGS": "-Daether.connector.http.useSystemProperties=true"}  # or from 3.9 it ignores Java's proxy
_JAVA_PROXY = ("-Dhttp.proxy", "-Dhttps.proxy")
JAVA = "JAVA_TOOL_OPTIONS"
_REPLACED = (*_PROXIES, *_YARN, *_EXCEPTIONS, "NODE_USE_ENV_PROXY")


def with_proxy(env: Mapping[str, str], port: int) -> dict[str, str]:
    """`env` for a program whose proxy is at `port` of its loopback."""
    java = [f"{start}{rest}" for start in _JAVA_PROXY for rest in ("Host=127.0.0.1", f"Port={port}")]
    return {
        **_DEFAULTS,
        **env,
        **dict.fromkeys(_PROXIES + _YARN, f"http://127.0.0.1:{port}"),
        **dict.fromkeys(_EXCEPTIONS, _LOOPBACK),
        "NODE_USE_ENV_PROXY": "1",
        JAVA: " ".join([*_other_java_options(env), *java]),
    }


def without_proxy(env: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """What a program that was `given` one environment has made of it, less the doing of `with_proxy`."""
    own = {name: value for name, value in env.items() if name not in _REPLACED and _DEFAULTS.get(name) != value}
    own |= {name: given[name] for name in given if name in _REPLACED or env.get(name) == given[name]}
    own.pop(JAVA, None)
    return own | ({JAVA: " ".join(java)} if (java := _other_java_options(env)) else {})


def _other_java_options(env: Mapping[str, str]) -> list[str]:
    return [option for option in env[JAVA].split(" ") if not option.startswith(_JAVA_PROXY)] if env.get(JAVA) else []
