import sys

if not sys.flags.safe_path:
    del sys.path[0]  # `-m` puts the project there, whose files must not stand in for Python's modules

from casper_cli.main import main

main()
