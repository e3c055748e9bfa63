"""Finding a program, without the import of shutil."""

import os


def find_program(name: str, path: str | None = None) -> str | None:
    """The file that `name` would run. `path` defaults to this process's PATH."""
    directories = os.environ.get("PATH", os.defpath) if path is None else path
    candidates = [name] if "/" in name else [os.path.join(directory, name) for directory in directories.split(":")]
    return next((file for file in candidates if os.access(file, os.X_OK) and os.path.isfile(file)), None)
