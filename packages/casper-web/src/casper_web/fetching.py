"""`casper.web.get`."""

import os
from collections.abc import Callable
from typing import Any

from casper_core import grants
from casper_core.call import Call
from casper_core.caller import slot
from casper_core.cut import Spill
from casper_core.errors import Failure
from casper_core.process.fork import Fork, Parent
from casper_core.system import media, storage
from casper_core.system.escapes import harmless
from casper_jail.network.rule import Refused, Rule
from casper_jail.network.sources import rule_for


def get(
    call: Call,
    url: str,
    *,
    raw: bool = False,
    kept: bool = False,
    max_bytes: int = 10_000_000,
    redirects: int = 5,
    seconds: float = 30,
) -> dict[str, Any]:
    """The page, or the `grant` that it needs. With `kept`, the caller's last download of it, if that is still there."""
    url = url.strip() if "://" in url else f"https://{url.strip()}"
    name = slot("fetch", f"{raw} {url.partition('#')[0]}")
    if not (kept and os.path.exists((page := call.caller.recall(name)).get("path", ""))):
        rule = rule_for(call.policy, allow=() if call.policy else grants.held(call.cwd, call.caller)["host"])
        page = _in_a_fork(lambda: _page(url, rule, raw, max_bytes, redirects, seconds), url, seconds)
        if "grant" in page:
            return page
        saved = Spill(call.caller)
        saved.add(body := page.pop("body"))
        saved.close()
        if not saved.path or os.path.getsize(saved.path) < len(body):
            raise Failure(f"{url} was downloaded. {saved}")
        call.caller.keep(name, page := page | {"path": saved.path})
        page["downloaded"] = True
    return page if page["binary"] else page | {"text": storage.read(page["path"])}


def _in_a_fork(work: Callable[[], dict[str, Any]], url: str, seconds: float) -> dict[str, Any]:
    """Only a kill stops a look-up that hangs, and a converter that a page sends astray."""

    def serve(parent: Parent) -> None:
        try:
            parent.send(work())
        except Refused as refusal:
            parent.send({"grant": refusal.grant} if refusal.grant else {"error": str(refusal)})
        except Exception as error:
            parent.send({"error": str(error) if isinstance(error, Failure) else f"cannot read {url}: {error!r}"})

    fork = Fork(serve).unblock()
    try:
        answer: dict[str, Any] | None = fork.receive(seconds)
    finally:
        fork.reap()
    if answer is None:
        raise Failure(
            f"converting {url} crashed; try raw=true" if fork.closed else f"stopped after {seconds:g} s: {url}"
        )
    if "error" in answer:
        raise Failure(harmless(answer["error"]))
    return answer


def _page(url: str, rule: Rule, raw: bool, max_bytes: int, redirects: int, seconds: float) -> dict[str, Any]:
    from casper_web.decoding import is_page, text_of
    from casper_web.download import download

    got = download(url, rule, max_bytes, redirects, seconds + 1)
    page: dict[str, Any] = {"url": harmless(got.url), "status": got.status, "reason": harmless(got.reason)}
    page |= {"redirected": got.url != url, "binary": (text := text_of(got.body, got.headers)) is None}
    if text is None:
        return page | {"media": media.identify(got.body[:512])[0], "body": got.body}
    before = ""
    if not raw and is_page(text, got.headers):
        from casper_web.page import markdown

        before, text = markdown(text, got.url, got.url.partition("#")[2] or url.partition("#")[2])
    head, rest = (harmless(part).encode(errors="replace") for part in (before, text))
    return page | {"start": len(head), "body": head + rest}
