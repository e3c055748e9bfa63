"""What this package adds to casper."""

import os

from casper_agents import check_setting
from casper_core.manifest import Manifest, Primitive
from casper_core.settings import Setting

_ABOUT = "for sub-agents: `command` (pi), `concurrency` (4), `timeout` (3600 seconds) and `extensions` for the jail"

# Pi needs its key and its provider, so all of this runs outside the jail. It is the child's tools that run inside.
MANIFEST = Manifest(
    {
        "agents.available": Primitive("casper_agents:available", outside=True),
        "agents.models": Primitive("casper_agents.catalogue:list_models", outside=True),
        "agents.notices": Primitive("casper_agents.results:notices", outside=True),
        "agents.offered": Primitive("casper_agents:offered", outside=True),
        "agents.read": Primitive("casper_agents.results:read", outside=True),
        "agents.start": Primitive("casper_agents.starting:start", outside=True),
        "agents.steer": Primitive("casper_agents.results:steer", outside=True),
        "agents.stop": Primitive("casper_agents.results:stop", outside=True),
        "agents.types": Primitive("casper_agents.catalogue:custom_types", outside=True),
    },
    settings=[Setting("agents", "table", _ABOUT, check_setting)],
    declarations=[f"{os.path.dirname(__file__)}/agents.lua"],
    programs={"pi": "runs sub-agents"},
)
