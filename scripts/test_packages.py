"""`make test-packages`: each package's tests, in an environment that holds only it and what it declares."""

import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path
from typing import Any

PACKAGES = Path(__file__).resolve().parents[1] / "packages"


def project(package: Path) -> dict[str, Any]:
    return tomllib.loads((package / "pyproject.toml").read_text())["project"]


def with_siblings(package: Path) -> set[Path]:
    """Siblings are given by path, because their names on an index are not ours."""
    declared = project(package)["dependencies"]
    needed = [other for other in PACKAGES.iterdir() if any(d.startswith(other.name) for d in declared)]
    return {package}.union(*map(with_siblings, needed))


def passes(package: Path) -> bool:
    print(f"== {package.name} on Python {sys.version.split()[0]}", flush=True)
    with tempfile.TemporaryDirectory() as environment:
        venv.create(environment, with_pip=True, symlinks=True)
        python = f"{environment}/bin/python"
        wanted = ["pytest", *project(package).get("optional-dependencies", {}).get("test", ()), *with_siblings(package)]
        subprocess.run([python, "-m", "pip", "install", "--quiet", *wanted], check=True)
        return not subprocess.run([python, "-m", "pytest", "-q", "-p", "no:cacheprovider"], cwd=package).returncode


if __name__ == "__main__":
    failed = [package.name for package in sorted(PACKAGES.iterdir()) if not passes(package)]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
