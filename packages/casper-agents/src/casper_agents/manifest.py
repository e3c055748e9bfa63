"""What this package adds to casper."""

import os

from casper_agents import check_setting
from casper_core.manifest import Manifest, Primitive
from casper_core.settings import Setting

_ABOUT = "for sub-agents: `command` (pi), `concurrency` (4) and `timeout` (3600 seconds)"

MANIFEST = Manifest(
    {
        "agents.available": Primitive("casper_agents:available", outside=True),
        "agents.models": Primitive("casper_agents.catalogue:list_models", refused="ask Pi for its models"),
        "agents.notices": Primitive("casper_agents.results:notices", outside=True),
        # Its conversation may hold any of the user's files.
        "agents.read": Primitive("casper_agents.results:read", refused="read an agent"),
        "agents.start": Primitive("casper_agents.starting:start", refused="start an agent"),
        "agents.steer": Primitive("casper_agents.results:steer", refused="steer an agent"),
        "agents.stop": Primitive("casper_agents.results:stop", refused="stop an agent"),
        "agents.types": Primitive("casper_agents.catalogue:custom_types", refused="start an agent"),
    },
    settings=[Setting("agents", "table", _ABOUT, check_setting)],
    declarations=[f"{os.path.dirname(__file__)}/agents.lua"],
    programs={"pi": "runs sub-agents"},
)
