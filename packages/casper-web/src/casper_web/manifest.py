"""What this package adds to casper."""

from casper_core.manifest import Manifest, Primitive

# It dials by the jail's own rule, and writes only among the caller's saved output.
MANIFEST = Manifest({"web.get": Primitive("casper_web.fetching:get", outside=True)})
