"""How a package declares what it adds to casper: as `MANIFEST`, in its `manifest.py`.

Every call imports every manifest, so one imports next to nothing. It names a function as `module:name`, or wraps it
in one that imports it when called.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from contextlib import AbstractContextManager
    from typing import Any, Literal

    from casper_core.call import Call
    from casper_core.settings import Setting

    # What the caller does: waits for a command, starts one in the background, waits on or writes to one that is
    # running there, uses a terminal, or has a plugin run a program.
    CommandKind = Literal["shell", "background", "job", "terminal", "exec"]
    AroundCommand = Callable[[Call, str, CommandKind, bool], AbstractContextManager[object]]


class Primitive:
    """A `casper.*` function that is written in Python. In a jailed call it runs inside the jail, unless it is:

    - `outside`: it touches none of the user's files, and starts programs only through `spawn`, which jails them;
    - `refused`: no jail could hold what it does. The text names the act, as in "cannot start an agent".

    `creates` says that its first argument is a file that it may create. `glances` says that it only reads a few files,
    by absolute paths, and may be started twice; see `process/glance.py`. It exists only where `needs` is installed.
    """

    def __init__(
        self,
        target: str,
        *,
        outside: bool = False,
        refused: str = "",
        creates: bool = False,
        glances: bool = False,
        needs: str = "",
    ) -> None:
        self.target = target
        self.outside = outside
        self.refused = refused
        self.creates = creates
        self.glances = glances
        self.needs = needs


class Manifest:
    """What one package adds, or several together.

    - `declarations`: the paths of Lua files, which load just before tools.lua.
    - `requests`: all that a fork inside the jail may have its parent do, through `call.unconfined`. Each function
      must distrust its arguments.
    - `before_call`: each runs before a tool does.
    - `around_command`: each is given a command's text, its kind and `force`, and returns a `with` block for it.
    - `command_directory`: each tells where the caller's commands have moved to, if they have.
    - `programs`, `doctor`: for `casper doctor`, what each outside program is for, and functions that give more rows.
    - `doors`: by harness, a function that tells how that harness can be given casper's tools.
    """

    def __init__(
        self,
        primitives: Mapping[str, Primitive] | None = None,
        *,
        settings: Sequence[Setting] = (),
        declarations: Sequence[str] = (),
        requests: Mapping[str, str] | None = None,
        before_call: Sequence[Callable[[Call], None]] = (),
        around_command: Sequence[AroundCommand] = (),
        command_directory: Sequence[Callable[[Call], str | None]] = (),
        programs: Mapping[str, str] | None = None,
        doctor: Sequence[Callable[[Call], Iterable[dict[str, Any]]]] = (),
        doors: Mapping[str, str] | None = None,
    ) -> None:
        self.primitives = dict(primitives or {})
        self.settings = list(settings)
        self.declarations = list(declarations)
        self.requests = dict(requests or {})
        self.before_call = list(before_call)
        self.around_command = list(around_command)
        self.command_directory = list(command_directory)
        self.programs = dict(programs or {})
        self.doctor = list(doctor)
        self.doors = dict(doors or {})

    def add(self, other: Manifest) -> None:
        for name, more in vars(other).items():
            own = getattr(self, name)
            (own.update if isinstance(own, dict) else own.extend)(more)


def resolve(target: str) -> Any:
    """The object named by `module:name`."""
    module, _, name = target.partition(":")
    return getattr(__import__(module, fromlist=[name]), name)
