"""Where programs are installed: the system, version managers, and whatever is on PATH or linked from it."""

from __future__ import annotations

import os

from casper_jail.paths import beneath, first_line, resolve
from casper_jail.survey.findings import Findings

# /etc/resolv.conf is often a link into /run.
_SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/etc/resolv.conf", "/opt", "/sys", "/snap", "/nix",
    "/gnu", "/home/linuxbrew", "/var/lib/dpkg", "/var/lib/apt", "/var/lib/rpm", "/var/cache/fontconfig",
)  # fmt: skip
# Their links stay within the system, and there are thousands.
_OF_THE_DISTRIBUTION = ("/usr/bin", "/usr/sbin", "/bin", "/sbin")
# A variable, the usual place beneath home, and the parts to open where the directory also holds credentials.
_MANAGERS = (
    ("PYENV_ROOT", ".pyenv", ()),
    ("PYTHONUSERBASE", ".local", ("lib", "pipx")),
    ("UV_PYTHON_INSTALL_DIR", "{data}/uv/python", ()),
    ("UV_TOOL_DIR", "{data}/uv/tools", ()),
    ("", "{data}", ("pipx", "fonts", "gem")),
    ("NVM_DIR", ".nvm", ()),
    ("FNM_DIR", "{data}/fnm", ()),
    ("VOLTA_HOME", ".volta", ()),
    ("PNPM_HOME", "{data}/pnpm", ()),
    ("COREPACK_HOME", "{cache}/node/corepack", ()),
    ("YARN_GLOBAL_FOLDER", ".yarn/berry", ("cache",)),
    ("BUN_INSTALL", ".bun", ("bin", "install/global")),
    ("DENO_INSTALL", ".deno", ("bin",)),
    ("ASDF_DIR", ".asdf", ()),
    ("ASDF_DATA_DIR", ".asdf", ()),
    ("ASDF_CONFIG_FILE", ".asdfrc", ()),
    ("MISE_DATA_DIR", "{data}/mise", ()),
    ("XDG_STATE_HOME", ".local/state", ("mise", "nix")),
    ("SDKMAN_DIR", ".sdkman", ()),
    ("RBENV_ROOT", ".rbenv", ()),
    ("HOMEBREW_PREFIX", ".linuxbrew", ()),
    ("RUSTUP_HOME", ".rustup", ()),
    ("CARGO_HOME", ".cargo", ("bin", "registry", "git", "env")),
    ("GOPATH", "go", ("bin", "pkg")),
    ("GOMODCACHE", "go/pkg/mod", ()),
    ("GOROOT", "sdk", ()),
    ("GRADLE_USER_HOME", ".gradle", ("caches/modules-2", "wrapper", "jdks")),
    ("MAMBA_ROOT_PREFIX", "micromamba", ()),
    ("CONDA_PREFIX", ".conda/envs", ()),
    ("", "", ("miniconda3", "miniforge3", "anaconda3", ".fnm", ".nix-profile", ".m2/repository", ".cache/puppeteer")),
    ("PLAYWRIGHT_BROWSERS_PATH", "{cache}/ms-playwright", ()),
)
# These variables are let in, and programs fail when what they name is closed.
_NAMED_BY = (
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO",
    "JAVA_HOME", "PYTHONPATH",
)  # fmt: skip
# Programs look for these in home and in each directory above their own, and stop at one that they cannot read.
_VERSION_FILES = (
    ".tool-versions", ".python-version", ".node-version", ".nvmrc", ".ruby-version", "rust-toolchain",
    "rust-toolchain.toml", ".editorconfig",
)  # fmt: skip
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "share", "conf")
_KEY_FILES = (".env", ".git", ".netrc", ".npmrc", "auth.json", "credentials", "credentials.json", "credentials.toml")


def add(found: Findings, code: list[str]) -> None:
    for path in (*_SYSTEM, *code):
        found.open(path, even_if_shared=True)
    for path in (path for name in _NAMED_BY for path in found.env.get(name, "").split(":")):
        found.open(path)
    for variable, usual, parts in _MANAGERS:
        for top in found.place(variable, usual.format(data=found.data, cache=found.cache)).split(":"):
            for path in [f"{top}/{part}" for part in parts] or [top]:
                found.open(path)
    for directory in (found.policy.home, *found.above()):
        for path in (f"{directory}/{name}" for name in _VERSION_FILES):
            if found.look(path) and not found.is_planted(path):
                found.open(path)
    for directory in found.path:
        found.open(directory)
        _add_beside(found, directory)
    for directory in found.path:
        if directory not in _OF_THE_DISTRIBUTION and not _is_whole(found, directory):
            for name in found.entries(directory):
                _add_program(found, f"{directory}/{name}")
    _add_caches(found)


def _is_whole(found: Findings, directory: str) -> bool:
    """Whether `directory` is a version manager's or an environment's, so that its programs are all readable."""
    return not beneath(directory, _SYSTEM) and os.path.dirname(directory) in found.readable


def _add_beside(found: Findings, directory: str) -> None:
    """What the programs in `directory` need: their whole environment, or the libraries beside a `bin`."""
    top, name = os.path.split(directory)
    if found.look(f"{top}/pyvenv.cfg") or found.look(f"{top}/conda-meta"):
        found.open(top)
        if python := found.real(f"{directory}/python"):
            prefix = os.path.dirname(os.path.dirname(python))
            for part in ("bin", "lib", "include"):
                found.open(f"{prefix}/{part}")
    elif name in ("bin", "sbin") and not beneath(top, _SYSTEM) and found.trusted(top) not in (None, found.policy.home):
        for part in _BESIDE_BIN:
            found.open(f"{top}/{part}")


def _add_program(found: Findings, path: str, follow_script: bool = True) -> None:
    """Open the installation that the link `path` leads into, and that of a script's interpreter."""
    real = resolve(path, found.policy.untrusted)
    if not real or beneath(real, found.policy.untrusted) or beneath(real, _SYSTEM):
        return
    # A link to a key opens nothing, since that is no program.
    if not (found.real(path) and os.path.isfile(real) and os.access(real, os.X_OK)):
        return
    if not beneath(real, found.readable.values()):
        _add_installation(found, real)
    if os.path.islink(path):  # the full level hides /run and /tmp, and with them any further link on the way
        found.open(os.path.join(os.path.dirname(path), os.readlink(path)))
    found.look(real, contents=True)
    if follow_script and (line := first_line(real)).startswith("#!") and (words := line[2:].split()):
        if not beneath(words[0], _SYSTEM):
            _add_beside(found, os.path.dirname(words[0]))
        _add_program(found, words[0], follow_script=False)


def _add_installation(found: Findings, program: str) -> None:
    found.open(program)
    before, modules, _ = program.partition("/node_modules/")
    if modules:
        found.open(before + "/node_modules")
        return
    directory, name = os.path.split(program)
    top = directory
    if os.path.basename(directory) in ("bin", "sbin", "libexec"):
        top = os.path.dirname(directory)
        found.open(directory)
        _add_beside(found, directory)
    # Elsewhere, a script's directory may be another project, or the user's dotfiles.
    stores = [resolve(path) or path for path in (found.data, f"{found.home}/.local/opt", f"{found.home}/opt")]
    is_named_for_it = os.path.basename(top).lower().startswith(name.partition(".")[0].lower() or "/")
    if (beneath(top, stores) and top not in stores) or (is_named_for_it and not found.look(f"{top}/.git")):
        found.open(top)
        for path in (f"{top}/{name}" for name in _KEY_FILES):
            found.close(path)


def _add_caches(found: Findings) -> None:
    """Lead programs back to what they have already downloaded, though their caches are now in the private tmp."""
    gradle = found.place("GRADLE_USER_HOME", ".gradle")
    places = {"PLAYWRIGHT_BROWSERS_PATH": f"{found.cache}/ms-playwright"}
    if not found.policy.reach:
        places["COREPACK_HOME"] = f"{found.cache}/node/corepack"
    for variable, path in places.items():
        if variable not in found.env and found.look(path):
            found.variables[variable] = path
    if found.look(f"{gradle}/caches/modules-2"):
        found.variables["GRADLE_RO_DEP_CACHE"] = f"{gradle}/caches"
    for path in found.glob(f"{gradle}/wrapper/dists/*/*/*"):
        if not path.endswith((".lck", ".part")):  # the wrapper writes those, even when it has nothing to fetch
            found.links[f"gradle{path.removeprefix(gradle)}"] = path
