"""Make session.svg from real calls in a real terminal: `python docs/draw_session.py`. It needs user namespaces."""

import os
import sys
from pathlib import Path

from casper_screen import spawn

# An empty /home that only this session sees, with a small project and a secret in it.
SET_UP = r"""
mount -t tmpfs tmpfs /home && mkdir -p ~/shop ~/.ssh ~/run && cd ~/shop && echo secret > ~/.ssh/id_ed25519
cat > cart.py <<'EOF'
class Cart:
    def __init__(self, *items):
        self.items = items

    def total(self):
        return sum(price for price, count in self.items)
EOF
cat > test_cart.py <<'EOF'
from cart import Cart


def test_total():
    assert Cart((5, 2), (1, 3)).total() == 13
EOF
exec bash --norc
"""
TYPED = [
    """export CASPER_JAIL='{"reach":"allowed"}'""",
    "casper run cat path=cart.py symbol=Cart.total",
    "casper run edit path=cart.py old='price for' new='price * count for'",
    "casper run shell command='sed -i s/count/0/ cart.py'",
    "casper run undo",
    "casper run shell command='pytest -q --color=yes'",
    "casper run shell command='cat ~/.ssh/id_ed25519'",
]
ENVIRONMENT = {
    "HOME": "/home/me",
    "XDG_RUNTIME_DIR": "/home/me/run",
    "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
    "LANG": "C.UTF-8",
    "PROMPT_COMMAND": r"PS1='\[\e[1;37m\]$\[\e[m\] '",
}

variables = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
with spawn(
    ["env", "-i", "TERM=xterm-256color", *variables, "unshare", "-Urm", "bash", "-c", SET_UP], rows=37, cols=105
) as bash:
    bash.expect("$ ")
    for line in TYPED:
        bash.type(f"{line}\r")
        bash.expect("\n$ ", timeout=60)
    Path(__file__).with_name("session.svg").write_text(bash.snapshot().svg())
    print(bash.text())
