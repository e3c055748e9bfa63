"""A server's process, in a jail that is read-only and offline, and JSON-RPC with it."""

import json
import os
import re
import select
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.jail import CallPolicy
from casper_core.process.command import Command, describe
from casper_core.process.environment import inherited
from casper_core.process.holder import launch
from casper_jail.paths import beneath, home, resolve
from casper_jail.policy import Policy

Message = dict[str, Any]

_MOST_BYTES = 256 << 20  # that a server may print in all
_MOST_HEADER_BYTES = 4096
_MOST_WAITING = 16  # requests at once; ty refuses a long queue
_TRY_AGAIN = (-32801, -32802)  # the server's view of the files changed while it worked
_LENGTH = re.compile(rb"(?im)^content-length: *(\d{1,12})\r?$")


class ServerFailure(Failure):
    """A server is missing, or gave no answer."""


class Ended(ServerFailure):
    """It exited, or does not speak the protocol."""


class Overdue(ServerFailure):
    """Its time is up."""


class Connection:
    """A running server, which has `seconds` for everything. `heard` answers what it sends unasked."""

    def __init__(
        self,
        call: Call,
        argv: Sequence[str],
        top: str,
        root: str,
        env: Mapping[str, str],
        seconds: float,
        heard: Callable[[str, Any], object],
    ) -> None:
        self.name = os.path.basename(argv[0])
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._heard = heard
        self._unsent, self._unread, self._complaint = bytearray(), bytearray(), b""
        self._received = self._last_id = 0
        self._answers: dict[int, Message] = {}
        call.may_wait(call.longest_wait + seconds)
        policy = _jail(call, top, argv)
        (stdin, self._input), (self._output, stdout), (self._errors, stderr) = os.pipe(), os.pipe(), os.pipe()
        self._open = [self._output, self._errors]
        theirs, before = [stdin, stdout, stderr], call.act_in(policy)
        try:
            variables = inherited(call) | {"CARGO_TARGET_DIR": f"{policy.tmp}/.cache/cargo-target", **env}
            variables["CARGO_NET_OFFLINE"] = "true"  # or it retries for seconds
            self._holder = launch(
                call, f"start {self.name}", lambda holder: Command(holder, argv, variables, root, theirs), theirs
            )
        except Failure as failure:
            _close(self._input, *self._open)
            raise ServerFailure(f"{self.name} runs only in a jail, and {failure}") from None
        finally:
            call.act_in(before)
            _close(*theirs)
        os.set_blocking(self._input, False)

    def close(self) -> None:
        """End it and all that it started. It has nothing to save, so it is not asked first."""
        with self._holder:
            _close(self._input, self._output, self._errors)
            self._holder.dismiss()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def tell(self, method: str, params: object) -> None:
        self._send({"method": method, "params": params})

    def ask(self, method: str, each: Sequence[object]) -> list[Message]:
        """Send a request with each of the parameters, and return the responses, which hold `result` or `error`."""
        responses: dict[int, Message] = {}
        waiting: dict[int, int] = {}  # the index of each request, by its id
        unsent = list(reversed(range(len(each))))
        while unsent or waiting:
            while unsent and len(waiting) < _MOST_WAITING:
                self._last_id += 1
                waiting[self._last_id] = index = unsent.pop()
                self._send({"id": self._last_id, "method": method, "params": each[index]})
            self.listen()
            for number in waiting.keys() & self._answers.keys():
                responses[waiting[number]] = response = self._answers.pop(number)
                index = waiting.pop(number)
                if isinstance(error := response.get("error"), dict) and error.get("code") in _TRY_AGAIN:
                    unsent.append(index)
                    time.sleep(0.01)
        return [responses[index] for index in range(len(each))]

    def listen(self, seconds: float = float("inf")) -> None:
        """Wait for the server to take or say something, for `seconds` at most."""
        if self.seconds_left <= 0:
            raise Overdue(f"{self.name} did not finish in {self._seconds:g} s; `language_servers` can give it more")
        poll = select.poll()
        for descriptor in (*self._open, self._holder.incoming):
            poll.register(descriptor, select.POLLIN)
        if self._unsent:
            poll.register(self._input, select.POLLOUT)
        ready = dict(poll.poll(max(min(seconds, self.seconds_left, 3600), 0) * 1000))
        if self._input in ready:
            self._write()
        if readable := [descriptor for descriptor in self._open if descriptor in ready]:
            for descriptor in readable:
                self._read(descriptor)
        elif self._holder.incoming in ready:
            self._holder.pump()
            if self._holder.inbox or self._holder.closed:
                raise self._ended()

    def _send(self, message: Message) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._unsent += b"Content-Length: %d\r\n\r\n%s" % (len(body), body)

    def _write(self) -> None:
        try:
            del self._unsent[: os.write(self._input, self._unsent[: 1 << 16])]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent.clear()

    def _read(self, descriptor: int) -> None:
        data = os.read(descriptor, 1 << 16)
        self._received += len(data)
        if self._received > _MOST_BYTES:
            raise ServerFailure(f"{self.name} printed over {_MOST_BYTES >> 20} MiB, and was stopped")
        if not data:
            self._open.remove(descriptor)
        elif descriptor == self._errors:
            self._complaint = (self._complaint + data)[-_MOST_HEADER_BYTES:]
        else:
            self._unread += data
            while (message := self._next_message()) is not None:
                self._take(message)

    def _next_message(self) -> Message | None:
        header, divided, _ = self._unread[:_MOST_HEADER_BYTES].partition(b"\r\n\r\n")
        if not divided and len(header) < _MOST_HEADER_BYTES:
            return None
        try:
            if divided and (length := _LENGTH.search(header)):
                start = len(header) + len(divided)
                if len(self._unread) < (end := start + int(length[1])):
                    return None
                if isinstance(message := json.loads(self._unread[start:end]), dict):
                    del self._unread[:end]
                    return message
        except (ValueError, RecursionError):
            pass
        raise Ended(f"{self.name} does not speak the language server protocol: it printed {bytes(header[:60])!r}")

    def _take(self, message: Message) -> None:
        if "method" in message:
            result = self._heard(message["method"], message.get("params") or {})
            if "id" in message:
                self._send({"id": message["id"], "result": result})
        elif isinstance(number := message.get("id"), int) and 0 < number <= self._last_id:
            self._answers[number] = message

    def _ended(self) -> ServerFailure:
        if why := self._holder.first_error():
            return Ended(why)
        ending = describe(self._holder.inbox[0].get("status") if self._holder.inbox else None)
        how = f"was killed by {ending['signal']}" if "signal" in ending else f"exited with code {ending['code']}"
        lines = (self._complaint or self._unread[:1000]).decode(errors="replace").strip().splitlines()
        telling = [line for line in lines if re.search("(?i)error|panic|fatal", line)][:1] or lines[-1:]
        return Ended(": ".join([f"{self.name} {how}", *(" ".join(line.split())[:200] for line in telling)]))


def _jail(call: Call, top: str, argv: Sequence[str]) -> Policy:
    """The call's own jail or a new one, read-only and offline, in which the files of the command can be read."""
    if beneath(os.path.realpath(home()), [top]):  # which no jail opens, so it would find no import
        raise ServerFailure(f"a language server may not read all of {top}; work in a project's own directory")
    granted = {name: call.settings.jail.get(name, ()) for name in ("read", "env")}
    policy = call.policy or CallPolicy(top, read_only=True, **granted)
    # A link that a command could have made leads nowhere, lest it open what it points to.
    files = filter(None, (resolve(word, policy.untrusted) for word in argv if word[:1] == "/" and os.path.isfile(word)))
    programs = ["".join(file.partition("/node_modules/")[:2]).rstrip("/") for file in files]
    return policy.changed(read_only=True, reach=False, allow=[], read=[*policy.read, *programs])


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
