"""Asking the person for more than the jail allows: what can be granted, the question, and `casper.allow`.

A question ends the run, and the harness runs the call again with the answer. Much can change between the two, so each
question is recorded for its call, and an answer counts once, for that very question.
"""

from __future__ import annotations

import os
import re
import shlex
from typing import TYPE_CHECKING, Any

from casper_core import grants
from casper_core.caller import slot
from casper_core.errors import Failure
from casper_core.jail import CallPolicy
from casper_core.system import jsontext, storage
from casper_core.system.locking import Locked
from casper_jail import gitlogins, guarded
from casper_jail.network import hosts
from casper_jail.paths import beneath, resolve

if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.call import Call
    from casper_core.grants import Grants
    from casper_jail.policy import Policy

    Outcome = tuple[str | bool | None, dict[str, Any] | None]

# What fits on a small screen, and in a question uncut.
MOST_CHARACTERS, MOST_LINES = 3000, 30
_REASON_CHARACTERS = 300
_ACTS = {"host": "connect to", "read": "read", "write": "read and write", "env": "see the variable"}
_NO = {"id": "no", "label": "No"}  # first, so that a stray Enter allows nothing
_FOR_A_GRANT = [_NO, {"id": "session", "label": "Until this harness ends"}, {"id": "always", "label": "Always"}]
_FOR_A_COMMAND = [_NO, {"id": "once", "label": "Run it, this once"}]


def allow(
    call: Call,
    args: dict[str, Any],
    *,
    host: str | list[str] = "",
    read: str | list[str] = "",
    write: str | list[str] = "",
    env: str | list[str] = "",
    command: str = "",
    cwd: str = "",
    reason: str = "",
) -> Outcome:
    """`casper.allow`: true once the person agrees, or else nil and the result that the tool is to return.

    For a `command`, true is the directory that was agreed to.
    """
    given = {"host": host, "read": read, "write": write, "env": env}
    wanted = {kind: [words] if isinstance(words, str) else words for kind, words in given.items() if words}
    try:
        if call.settings.jailed and not call.settings.standard:
            raise Failure("this jail is fixed by whoever started casper: it never asks, and takes no grants")
        if bool(command) == bool(wanted):
            raise Failure("name what to allow: a `host`, a path to `read` or `write`, or a variable in `env`")
        return _command(call, args, command, cwd, reason) if command else _grant(call, args, wanted, reason)
    except (Failure, OSError) as error:
        return None, {"said": str(error), "failed": True}


def checked(wanted: Grants, policy: Policy) -> Grants:
    """`wanted` as it would be kept. A Failure says why one of them cannot be granted in `policy`."""
    return {kind: [*dict.fromkeys(_entry(kind, word, policy) for word in words)] for kind, words in wanted.items()}


def spelt(kind: str, word: str, cwd: str) -> str:
    """One spelling for each entry, short of following links."""
    if not word or not word.isprintable():
        raise Failure(f"`{kind}` takes printable text, which `{_visible(word[:100])}` is not")
    if kind == "host":
        try:
            return str(hosts.entry(word))
        except ValueError as error:
            raise Failure(str(error)) from None
    if kind == "env" and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*\*?", word):
        raise Failure(f"`{word[:100]}` is not the name of a variable")
    return word if kind == "env" else os.path.join(cwd, os.path.expanduser(word))


def command_line(wanted: Grants) -> str:
    """The `casper allow` that grants `wanted`."""
    flags = [word for kind in grants.KINDS[1:] for entry in wanted.get(kind, ()) for word in (f"--{kind}", entry)]
    return shlex.join(["casper", "allow", *wanted.get("host", ()), *flags])


def _entry(kind: str, word: str, policy: Policy) -> str:
    entry = spelt(kind, word, policy.cwd)
    if kind not in ("read", "write"):
        return entry
    if not (real := resolve(entry, policy.untrusted)):
        target = _visible(resolve(entry) or "nowhere")
        raise Failure(f"{word} follows a link that a jailed command can change. Name where it leads: {target}")
    if beneath(real, [*policy.closed, "/proc"]):
        raise Failure(f"no grant opens {real}: casper's own files and /proc stay closed")
    if kind == "write" and real in ("/", policy.home):
        raise Failure(f"the jail cannot make all of {real} writable. Name a narrower path")
    if not real.isprintable():
        raise Failure(f"{word} leads to {_visible(real)}, which is not printable")
    return real


def _grant(call: Call, args: dict[str, Any], wanted: Grants, reason: str) -> Outcome:
    policy = call.policy
    wanted = checked(wanted if policy else {"host": wanted.get("host", [])}, policy or CallPolicy(call.cwd))
    if policy and "host" in wanted and not policy.reach:
        raise Failure("this jail has no network, whatever is granted: casper was started with `--offline`")
    if policy and "write" in wanted and policy.read_only:
        raise Failure("this jail is read-only, whatever is granted")
    if any(name.endswith("*") for name in wanted.get("env", ())):
        raise Failure("ask for each variable by its whole name")
    have = grants.held(call.cwd, call.caller)
    if all(_is_allowed(kind, entry, have, policy) for kind, entries in wanted.items() for entry in entries):
        return True, None
    grants.Store().read()  # which fails if the answer could not be kept

    project = grants.project_of(call.cwd)
    lines = [f"Allow this, for the project in {_visible(project)}?", ""]
    lines += [f"    {_ACTS[kind]} {entry}" for kind, entries in wanted.items() for entry in entries]
    for danger in _dangers(wanted, policy) if policy else ():
        lines += ["", f"Careful: {danger}."]
    by_hand = f"The person can allow it in a terminal, in {project}: {command_line(wanted)}"
    answer = _answer(call, args, question := _question(lines, reason), _FOR_A_GRANT, by_hand)
    if answer is None:
        return _ask(question, _FOR_A_GRANT, f"Nothing was allowed. {by_hand}")
    grants.Store(call.caller if answer == "session" else None).change(project, wanted)
    if policy:
        call.act_in(None)  # so that the rest of this call has the grant too
    return True, None


def _dangers(wanted: Grants, policy: Policy) -> Iterator[str]:
    written = wanted.get("write", [])
    programs = [resolve(path) or path for path in os.get_exec_path() if path.startswith("/")]
    if guarded.refusals(policy, written):
        yield "git or a harness will later run what is written there, outside the jail"
    elif any(beneath(path, written) and not policy.may_write(path) for path in programs) or any(
        re.fullmatch(rf"{re.escape(policy.home)}/\.(\w*(rc|profile|login|env)|gitconfig|config)", path)
        for path in written
    ):
        yield "your own programs will later run what is written there, outside the jail"
    opened, keys = [*wanted.get("read", ()), *written], list(filter(os.path.exists, grants.key_places(policy.home)))
    if held := [place for place in keys if beneath(place, opened) or any(beneath(path, [place]) for path in opened)]:
        yield f"the model could then read your keys, in {held[0]}"


def _is_allowed(kind: str, entry: str, have: Grants, policy: Policy | None) -> bool:
    if not policy or kind == "env":
        return entry in have[kind]
    if kind == "host":
        return policy.reach is True or entry in have[kind]
    if kind == "read":
        return entry not in gitlogins.held(policy) and (
            policy.may_write(entry) or beneath(entry, policy.shown + policy.read)
        )
    return policy.may_write(entry) and not guarded.refusal(policy, entry)


def _command(call: Call, args: dict[str, Any], command: str, cwd: str, reason: str) -> Outcome:
    if not (policy := call.policy):
        return call.absolute(cwd), None
    if policy.read_only:
        raise Failure("this jail is read-only, so nothing runs outside it")
    if not (directory := resolve(call.absolute(cwd), policy.untrusted)):
        raise Failure(f"nothing was run: {cwd} follows a link that a jailed command can change. Name where it leads")
    lines = [f"Run this outside the jail, with all of your rights, in {_visible(directory)}?", ""]
    lines += [f"    {_visible(line)}" for line in command.rstrip("\n").split("\n")]
    by_hand = f"The person can run it in a terminal, in {directory}:\n{command}"
    if _answer(call, args, question := _question(lines, reason), _FOR_A_COMMAND, by_hand) is None:
        return _ask(question, _FOR_A_COMMAND, f"Nothing was run. {by_hand}")
    return directory, None


def _question(lines: list[str], reason: str) -> str:
    """What a model wrote is indented, and comes after our own words. Markdown takes that as literal too."""
    if reason := " ".join(reason.split()):
        shown = _visible(reason)
        lines += [
            "",
            "The model's reason:",
            "",
            f"    {shown[:_REASON_CHARACTERS]}{shown[_REASON_CHARACTERS:] and '…'}",
        ]
    if len(text := "\n".join(lines)) > MOST_CHARACTERS or len(lines) > MOST_LINES:
        raise Failure(
            f"the person was not asked: a question must be read whole, so it holds at most {MOST_CHARACTERS} "
            f"characters in {MOST_LINES} lines. Ask for less at a time"
        )
    return text


def _visible(text: str) -> str:
    """`text` with an escape for each character that would hide or reorder what is read."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def _ask(question: str, options: list[dict[str, str]], otherwise: str) -> Outcome:
    return None, {"said": otherwise, "shown": {"shown": "ask", "question": question, "options": options}}


def _answer(call: Call, args: dict[str, Any], question: str, options: list[dict[str, str]], by_hand: str) -> str | None:
    """The person's yes to `question`. With None, it has been recorded and is yet to be asked. A no is a Failure."""
    answered = args.get("answered")
    own = jsontext.plain_data({name: value for name, value in args.items() if name != "answered"})
    name, this = slot("asked", jsontext.dumps([call.cwd, own])), storage.sha256(question.encode())
    with Locked(call.caller.directory()):
        unanswered = call.caller.recall(name).get("questions", [])
        if answered is None or not unanswered:
            call.caller.keep(name, {"questions": [*unanswered, this]})
            return None
        # Where two of one call's questions differ, nothing tells which an answer is for, nor which is left.
        left = unanswered[1:] if len(set(unanswered)) == 1 else ["unknown"] * (len(unanswered) - 1)
        call.caller.keep(name, {"questions": left})
    if answered not in [option["id"] for option in options[1:]]:
        raise Failure("The person said no. Go on without it, or ask them what to do instead")
    if set(unanswered) != {this}:
        raise Failure(f"The answer was not taken, since what this call needs changed after it had asked. {by_hand}")
    return str(answered)
