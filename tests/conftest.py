import pytest

from support.world import World


@pytest.fixture
def casper(tmp_path_factory):
    # A short path, because Unix sockets live under it.
    return World(tmp_path_factory.mktemp("w"))
