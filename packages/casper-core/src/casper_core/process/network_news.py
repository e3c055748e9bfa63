"""What a reply is to say of the jail's network."""

from __future__ import annotations

import os

from casper_core.process.channel import connect, is_held
from casper_core.process.network import REFUSED, read_record
from casper_core.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.process.network import AskNews
    from casper_jail.network.events import News

    class WorkNews(News):
        job: str  # the id of the job or terminal, or empty for a command of this call


_ANSWER_SECONDS = 2


def network_news(call: Call) -> list[WorkNews]:
    """What the commands of this call and the caller's lasting work were refused, and the ports that they have opened.

    Each thing is told once.
    """
    if not call.policy or call.policy.reach is True:
        return []
    caller = call.caller
    own = [name for name in caller.entries(REFUSED) if name.startswith(f"{os.getpid()}-")]
    found = [("", _left_at(f"{caller.path}/{REFUSED}/{name}")) for name in own]
    for directory in caller.work():
        if is_held(directory) or os.access(f"{directory}/{REFUSED}", os.F_OK):
            from casper_core.process.jailed import has_gateway
            from casper_core.process.ledger import Entry

            if has_gateway(directory) and (entry := Entry(directory)).usable_by(call):
                found.append((entry.id, _ask(directory) or _left_at(f"{directory}/{REFUSED}")))
    return [{"job": job, **news} for job, news in found if news["refused"] or news["ports"]]


def _ask(directory: str) -> News | None:
    if not (holder := connect(directory)):
        return None
    with holder:
        question: AskNews = {"network_news": None}
        holder.send(question)
        while (message := holder.receive(_ANSWER_SECONDS)) is not None:
            if "network_news" in message:
                news: News = message["network_news"]
                return news
    return None


def _left_at(path: str) -> News:
    refused = read_record(path) or []
    storage.remove(path)
    return {"refused": refused, "ports": []}
