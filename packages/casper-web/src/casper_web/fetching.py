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
    from casper_web.download import download

    got = download(url, rule, max_bytes, redirects, seconds + 1)
    declared, body = got.headers.get_content_type(), got.body
    textual = got.headers.get_content_charset() or ("Content-Type" in got.headers and declared.startswith("text/"))
    kind = media.identify(body[:512])[0]
    binary = kind == "application/pdf" or (not textual and (kind != media.UNKNOWN[0] or b"\0" in body[:8192]))
    if not binary:
        from bs4 import UnicodeDammit

        is_html = "html" in declared or ("Content-Type" not in got.headers and body.lstrip()[:1] == b"<")
        known = [charset] if (charset := got.headers.get_content_charset()) else []
        text = (
            UnicodeDammit(body, known, is_html=is_html, user_encodings=[] if is_html else ["utf-8"]).unicode_markup
            or ""
        )
        if is_html and not raw:
            from casper_web.page import markdown

            text = markdown(text, got.url)
        body = harmless(text).encode(errors="replace")
    described = {"url": harmless(got.url), "status": got.status, "reason": harmless(got.reason)}
    return described | {"redirected": got.url != url, "binary": binary, "media": kind, "body": body}
