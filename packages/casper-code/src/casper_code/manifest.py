"""What this package adds to casper. Its primitives run outside the jail: they take text, and open no file."""

import os

from casper_core.manifest import Manifest, Primitive, resolve
from casper_core.settings import Setting

_HERE = os.path.dirname(__file__)


def _servers(value: object) -> object:
    return resolve("casper_code.servers.catalogue:checked")(value)


MANIFEST = Manifest(
    {
        "code.check": Primitive("casper_code.syntax.check:check", outside=True),
        "code.choose": Primitive("casper_code.overview:choose", outside=True),
        "code.definition": Primitive("casper_code.lookup:find_definition", outside=True),
        "code.diagnose": Primitive("casper_code.servers.diagnostics:diagnose", outside=True),
        "code.endings": Primitive("casper_code.servers.project:endings", outside=True),
        "code.map": Primitive("casper_code.overview:overview", outside=True),
        "code.outline": Primitive("casper_code.outline:outline", outside=True),
        "code.project": Primitive("casper_code.servers.project:top", outside=True),
        "code.references": Primitive("casper_code.servers.references:references", outside=True),
        "code.rename": Primitive("casper_code.servers.rename:rename", outside=True),
        "code.search": Primitive("casper_code.lookup:search", outside=True),
        "code.single": Primitive("casper_code.lookup:single", outside=True),
    },
    settings=[
        Setting("language_servers", "table", "by language: its `command`, `files`, `options`, `seconds`", _servers)
    ],
    declarations=[f"{_HERE}/code.lua", f"{_HERE}/servers/tools.lua"],
)
