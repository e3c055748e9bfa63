"""What this package adds to casper. A primitive that runs outside the jail takes text, and touches no file."""

import os

from casper_core.manifest import Manifest, Primitive

MANIFEST = Manifest(
    {
        "code.check": Primitive("casper_code.syntax.check:check", outside=True),
        "code.choose": Primitive("casper_code.overview:choose", outside=True),
        "code.definition": Primitive("casper_code.lookup:find_definition", outside=True),
        "code.map": Primitive("casper_code.overview:overview", outside=True),
        "code.outline": Primitive("casper_code.outline:outline", outside=True),
        "code.search": Primitive("casper_code.lookup:search", outside=True),
    },
    declarations=[f"{os.path.dirname(__file__)}/code.lua"],
)
