"""The settings of package managers: where each keeps them, and how it is led to a copy."""

from __future__ import annotations

import os

from casper_jail.passed import PACKAGE_MANAGERS
from casper_jail.paths import first_line
from casper_jail.survey.findings import COPIES, Findings
from casper_jail.survey.redaction import Redaction
from casper_jail.survey.source import Source, files_above, hosts, open_named, sources
from casper_jail.survey.store import in_config

# The program, the file in XDG_CONFIG_HOME, and its format.
_IN_CONFIG = (
    ("uv", "uv/uv.toml", Redaction.toml),
    ("pnpm", "pnpm/rc", Redaction.lines),
    ("pnpm", "pnpm/config.yaml", Redaction.lines),
    ("go", "go/env", Redaction.lines),
    ("mise", "mise/config.toml", Redaction.toml),
)
# pip takes a refusal for a passing fault, and its five retries take eight seconds. Its notice of a new version, which
# each project's own cache would bring anew, pushes an error out of `tail -3`.
_FOR_PIP = "[global]\nretries = 2\ndisable-pip-version-check = true\n"
# Yarn reads these files in home and in every directory above its own, stops at one that is closed, and has no
# variable to name others. So Node is given this module.
_FOR_YARN = """// Lets Yarn read copies of the settings that hold credentials.
if (/yarn|corepack/i.test(process.argv[1] ?? "")) {
  const fs = require("fs"), copies = new Map(%s);
  for (const [owner, name] of [[fs, "readFileSync"], [fs, "readFile"], [fs.promises, "readFile"]]) {
    const read = owner[name];
    owner[name] = (path, ...rest) => read(copies.has(path) ? __dirname + copies.get(path) : path, ...rest);
  }
}
"""
# conda too stops at a closed file, so this comes before it on PATH.
_FOR_CONDA = """%s
# Lets conda read copies of the settings that hold credentials.
import builtins, io, os, runpy, sys
copies, read = dict(%r), io.open
builtins.open = io.open = lambda file, *args, **options: read(
    os.path.dirname(__file__) + "/.." + copies[str(file)] if str(file) in copies else file, *args, **options
)
sys.path[0] = os.path.dirname(program := %r)
runpy.run_path(program, run_name="__main__")
"""


def add(found: Findings) -> None:
    open_named(
        found, [(name, value) for name, value in found.env.items() if name.startswith((*PACKAGE_MANAGERS, "GO"))]
    )
    for program, name, redact in _IN_CONFIG:
        for source in sources(found, program, [f"{found.config}/{name}"], redact):
            _show(found, source, in_config(name))
    for program, variable, redact in (("uv", "UV_CONFIG_FILE", Redaction.toml), ("go", "GOENV", Redaction.lines)):
        for source in sources(found, program, [found.env.get(variable, "")], redact):
            _show(found, source, f"{program}.toml", variable)
    prefixes = list(dict.fromkeys(os.path.dirname(directory).rstrip("/") for directory in found.path))
    shared = (found.env.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    _add_pip(found, shared, prefixes)
    _add_uv(found, shared)
    if found.policy.reach is not True:  # as its weakest file, so that any setting of the user's prevails
        weakest = found.copy("weakest/pip/pip.conf", _FOR_PIP).removesuffix("/pip/pip.conf")
        found.variables["XDG_CONFIG_DIRS"] = f"{weakest}:{found.variables.get('XDG_CONFIG_DIRS') or ':'.join(shared)}"
    _add_node(found, prefixes)
    _add_conda(found, prefixes)
    _add_java(found)
    if (netrc := found.read(path := f"{found.home}/.netrc")) and not found.is_granted(path):
        found.logins.append(("", path, hosts(os.fsdecode(netrc))))


def _show(found: Findings, source: Source, name: str, variable: str = "") -> str:
    """Let the jail read `source`, as a copy called `name` if need be. Return the path of that copy, if any."""
    copy = found.copy(name, source.content) if source.hidden else ""
    source.show(copy)
    if copy and variable:
        found.variables[variable] = copy
    return copy


def _add_pip(found: Findings, shared: list[str], prefixes: list[str]) -> None:
    """pip passes over a file that is closed, so one copy in the place of the user's stands for all such."""
    named = found.env.get("PIP_CONFIG_FILE", "")
    is_named = bool(named) and found.look(named)
    system = [*(f"{directory}/pip/pip.conf" for directory in shared), "/etc/pip.conf"]
    user = [] if is_named else [f"{found.home}/.pip/pip.conf", f"{found.config}/pip/pip.conf"]
    site = [source for source in sources(found, "pip", (f"{top}/pip.conf" for top in prefixes)) if source.hidden]
    files = [*sources(found, "pip", system + user), *site, *sources(found, "pip", [named])]
    copy = ""
    if any(source.hidden for source in files) and named != os.devnull:
        copy = found.copy("pip.conf" if is_named else in_config("pip/pip.conf"), _merged_ini(files))
        if is_named and found.trusted(named):
            found.variables["PIP_CONFIG_FILE"] = copy
    for source in files:
        source.show(copy)


def _merged_ini(files: list[Source]) -> str:
    import configparser
    import io

    merged = configparser.RawConfigParser()
    for source in files:
        try:
            merged.read_string(source.content)
        except configparser.Error:  # pip will say what is wrong with it
            return str(source.content)
        for section in merged.values():
            for key in [key for key in section if "_" in key]:
                section[key.replace("_", "-")] = section.pop(key)
    merged.write(text := io.StringIO())
    return text.getvalue()


def _add_uv(found: Findings, shared: list[str]) -> None:
    system = sources(found, "uv", [*(f"{top}/uv/uv.toml" for top in shared), "/etc/uv/uv.toml"], Redaction.toml)
    if system and (copy := _show(found, system[0], "system/uv/uv.toml")):  # uv reads only the first
        found.variables["XDG_CONFIG_DIRS"] = ":".join([copy.removesuffix("/uv/uv.toml"), *shared])
    for source in (*system[1:], *sources(found, "uv", files_above(found, "uv.toml"), Redaction.toml)):
        source.show()


def _add_node(found: Findings, prefixes: list[str]) -> None:
    env = {name.upper(): value for name, value in found.env.items()}
    named = env.get("NPM_CONFIG_USERCONFIG")
    copies = {}
    for source in sources(found, "npm", [os.path.expanduser(named or "~/.npmrc")]):
        source.hidden = not source.is_granted  # `npm login` writes in place, so a running job could read its token
        # Bun looks in XDG_CONFIG_HOME, if that is set.
        name = in_config(".npmrc") if any(found.look(f"{top}/bun") for top in found.path) else "npmrc"
        copies[source.path] = _show(found, source, name, "NPM_CONFIG_USERCONFIG")
    system = [env.get("NPM_CONFIG_GLOBALCONFIG", ""), *(f"{top}/etc/npmrc" for top in prefixes), "/etc/npmrc"]
    for number, source in reversed(list(enumerate(sources(found, "npm", system)))):
        copies[source.path] = _show(found, source, f"npmrc-{number}", "NPM_CONFIG_GLOBALCONFIG")
    for source in sources(found, "npm", found.glob(found.place("NVM_DIR", ".nvm") + "/versions/node/*/etc/npmrc")):
        source.show(copies.get(source.path, ""))

    names = (".npmrc", ".yarnrc", ".yarnrc.yml")
    paths = [*(f"{found.home}/{name}" for name in names), *files_above(found, *names)]
    for number, source in enumerate(sources(found, "yarn", (path for path in paths if path not in copies))):
        copies[source.path] = _show(found, source, f"yarn-{number}")
    pairs = _pairs(found, copies)
    if pairs and any(map(found.look, [f"{found.policy.root}/yarn.lock", *(f"{top}/yarn" for top in found.path)])):
        import json

        module = found.copy("yarn.cjs", _FOR_YARN % json.dumps(pairs))
        found.variables["NODE_OPTIONS"] = f'--require "{module}"'


def _add_conda(found: Findings, prefixes: list[str]) -> None:
    roots = [f"{found.home}/{name}" for name in ("miniconda3", "miniforge3", "anaconda3")]
    places = ["/etc/conda", *roots, found.place("MAMBA_ROOT_PREFIX", "micromamba"), *prefixes]
    places += [f"{found.config}/conda", f"{found.home}/.conda"]
    paths = [f"{place}/{name}" for place in places if found.look(place) for name in (".condarc", "condarc")]
    paths += [
        f"{found.home}/.condarc",
        f"{found.home}/.mambarc",
        *(found.env.get(name, "") for name in ("CONDARC", "MAMBARC")),
    ]
    files = sources(found, "conda", paths)
    hidden = any(source.hidden for source in files)
    copies = {}
    for number, source in enumerate(files):  # all of them, so that the order holds
        copies[source.path] = found.copy(f"condarc.d/{number:02}.yml", source.content) if hidden else ""
        source.show(copies[source.path])
    if not hidden:
        return
    found.variables["CONDARC"] = f"{COPIES}/condarc.d"
    conda = next(filter(None, (found.trusted(f"{top}/conda") for top in found.path)), "")
    if conda and (start := first_line(conda)).startswith("#!") and "python" in start:
        found.variables["CONDA_EXE"] = found.copy("bin/conda", _FOR_CONDA % (start, _pairs(found, copies), conda))
        found.variables["PATH"] = f"{COPIES}/bin:{found.env.get('PATH', os.defpath)}"


def _pairs(found: Findings, copies: dict[str, str]) -> list[tuple[str, str]]:
    """Each name of a file that has a copy, and the path of that among the copies."""
    names = ((path, copy) for name, copy in copies.items() if copy for path in (name, found.real(name) or name))
    return sorted({(path, copy.removeprefix(COPIES)) for path, copy in names})


def _add_java(found: Findings) -> None:
    """Gradle and Maven have homes in the private tmp, where links lead to their settings."""
    for program, path, link, redact in (
        ("gradle", found.place("GRADLE_USER_HOME", ".gradle"), "gradle/gradle.properties", Redaction.lines),
        ("maven", f"{found.home}/.m2", "maven/.m2/settings.xml", Redaction.xml),
        ("maven", f"{found.home}/.m2", "maven/.m2/toolchains.xml", Redaction.xml),
    ):
        found.links[link] = ""
        for source in sources(found, program, [f"{path}/{os.path.basename(link)}"], redact):
            source.hidden = not source.is_granted  # so that the link holds when a password is added
            found.links[link] = _show(found, source, link) or source.path
