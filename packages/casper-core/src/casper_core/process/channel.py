"""Messages between casper and a fork or a holder, over a pair of pipes."""

from __future__ import annotations

import marshal
import os
import time

from casper_core.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self, TypedDict, final

    # The messages of every holder. Each kind of work declares more beside its `Work`, and whoever receives names the
    # types that it expects. A holder may outlive an upgrade of casper, so their keys never change.

    @final
    class End(TypedDict):
        """To a holder: end the work."""

        end: str  # why

    @final
    class Stay(TypedDict):
        """To a holder: outlive the call."""

        stay: str  # the directory at which it is to be reached
        caller: str  # the key of the caller whose going ends it

    @final
    class Staying(TypedDict):
        """The answer to `Stay`."""

        staying: bool

    @final
    class Error(TypedDict):
        """From a holder: the work, or one request, has failed."""

        error: str


# In the directory of a holder that stays: the FIFO that takes connections, and its id, until it exits well.
CONTROL, ID_FILE = "control", "mark"
_MARSHAL_VERSION = 4  # a holder may outlive an upgrade of Python
_ACCEPT_SECONDS = 5


class Channel:
    """One end of a connection. A message is any plain data but None, sent as its length and its marshalled bytes.

    `send` and `take` block. After `unblock`, neither side can hold up the other: use `wait` and `receive`.
    """

    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming = incoming
        self.outgoing = outgoing
        self.inbox: list[Any] = []
        self.unsent = bytearray()
        self.closed = False  # by the other side
        self._unread = bytearray()

    def unblock(self) -> Self:
        os.set_blocking(self.incoming, False)
        os.set_blocking(self.outgoing, False)
        return self

    def send(self, message: Any) -> None:
        data = marshal.dumps(message, _MARSHAL_VERSION)
        self.unsent += len(data).to_bytes(4) + data
        self.flush()

    def flush(self) -> None:
        try:
            while self.unsent:
                del self.unsent[: os.write(self.outgoing, self.unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.unsent.clear()

    def pump(self) -> None:
        """Move the messages that have arrived into `inbox`."""
        try:
            data = os.read(self.incoming, 1 << 16)
        except BlockingIOError:
            return
        self.closed = not data
        self._unread += data
        while len(self._unread) >= (end := 4 + int.from_bytes(self._unread[:4])):
            self.inbox.append(marshal.loads(self._unread[4:end]))
            del self._unread[:end]

    def take(self) -> Any:
        """The next message, however long it takes, or None if the other side has gone."""
        while not self.inbox and not self.closed:
            self.pump()
        return self.inbox.pop(0) if self.inbox else None

    def wait(self, seconds: float, *others: int) -> list[int]:
        """Wait for this channel or for one of `others`, and return those of `others` that can be read."""
        import select  # a library to load, which a plain call is spared

        poll = select.poll()
        for fd in (self.incoming, *others):
            poll.register(fd, select.POLLIN)
        if self.unsent:
            poll.register(self.outgoing, select.POLLOUT)
        ready = [fd for fd, _ in poll.poll(min(max(seconds, 0), 3600) * 1000)]
        self.flush()
        if self.incoming in ready:
            self.pump()
        return [fd for fd in ready if fd in others]

    def receive(self, seconds: float) -> Any:
        """The next message. None when the time is up or, as `closed` tells, the other side has gone."""
        deadline = time.monotonic() + seconds
        while not self.inbox and not self.closed:
            self.wait(deadline - time.monotonic())
            if time.monotonic() >= deadline:
                break
        return self.inbox.pop(0) if self.inbox else None

    def send_end(self, why: str) -> None:
        """Tell the holder at the other end to end its work."""
        message: End = {"end": why}
        self.send(message)

    def send_error(self, why: str) -> None:
        message: Error = {"error": why}
        self.send(message)

    def first_error(self) -> str | None:
        """The text of the first `Error` in the inbox."""
        errors: list[Error] = [message for message in self.inbox if "error" in message]
        return errors[0]["error"] if errors else None

    def close(self) -> None:
        os.close(self.incoming)
        os.close(self.outgoing)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()


def is_held(directory: str) -> bool:
    """Whether a holder lives at `directory`. Only a living one keeps its FIFO open, so no pid is trusted."""
    try:
        os.close(os.open(f"{directory}/{CONTROL}", os.O_WRONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True


def connect(directory: str) -> Channel | None:
    """A channel to the holder at `directory`, if it lives: two new FIFOs, whose name goes down its control FIFO."""
    import select

    token = os.urandom(8).hex()
    up, down = f"{directory}/{token}.up", f"{directory}/{token}.down"
    try:
        control = os.open(f"{directory}/{CONTROL}", os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return None
    channel = None
    try:
        os.mkfifo(up, 0o600)
        os.mkfifo(down, 0o600)
        channel = Channel(os.open(down, os.O_RDONLY | os.O_NONBLOCK), os.open(up, os.O_RDWR | os.O_NONBLOCK))
        os.write(control, f"{token}\n".encode())
        poll = select.poll()
        poll.register(channel.incoming, select.POLLIN)
        poll.register(control, 0)  # an error here means that the holder went before it accepted
        poll.poll(_ACCEPT_SECONDS * 1000)
        if channel.receive(0) is not None:
            return channel
    except OSError:
        pass
    finally:
        os.close(control)
        storage.remove(up)
        storage.remove(down)
    if channel:
        channel.close()
    return None


def accept(directory: str, token: str) -> Channel | None:
    """The holder's end of `connect`."""
    incoming = -1
    try:
        incoming = os.open(f"{directory}/{token}.up", os.O_RDONLY | os.O_NONBLOCK)
        channel = Channel(incoming, os.open(f"{directory}/{token}.down", os.O_WRONLY | os.O_NONBLOCK))
    except OSError:
        if incoming >= 0:
            os.close(incoming)
        return None
    channel.send({})
    return channel
