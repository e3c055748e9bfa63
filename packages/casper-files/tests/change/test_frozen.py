import os
import stat

import pytest

from casper_files.change.commit.nodes import Change, Node
from casper_files.change.frozen import Frozen
from casper_jail.policy import Policy


@pytest.mark.parametrize(
    ("name", "doubted", "allowed"), [("AGENTS.md", True, False), ("AGENTS.md", False, True), ("other", True, True)]
)
def test_a_link_out_of_the_jail_comes_back_as_instructions_only_if_it_is_the_users(project, name, doubted, allowed):
    link = Node(stat.S_IFLNK | 0o777, os.fsencode(os.environ["HOME"] + "/private"))
    link.doubted = doubted
    frozen = Frozen(Policy(project.root), [Change(f"{project.root}/{name}", None, link)], 0, trusting=False)
    assert (bool(frozen.allowed), bool(frozen.left)) == (allowed, not allowed)
