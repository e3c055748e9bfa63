"""What this package adds to casper, which alone imports this module."""

from casper_core.manifest import Manifest, Primitive

MANIFEST = Manifest({"games.start": Primitive("casper_games._starting:start", outside=True)})
