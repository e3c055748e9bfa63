"""The manual's links, and its examples of plugins."""

import re
import subprocess

import pytest

from support.magi import Magi
from support.world import REPOSITORY

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("packages/*/README.md")]
PAGES += REPOSITORY.glob("packages/*/docs/*.md")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text(), re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_the_first_plugin(casper):
    casper.write("LICENSE", "one\ntwo\n")
    done = subprocess.run(["sh", "-ec", *blocks("docs/plugins.md", "sh")], env=casper.env, cwd=casper.cwd, stdout=-1)
    assert b'{"said":"2 LICENSE\\n"}' in done.stdout


def test_the_first_surface(casper):
    casper.plugin(*blocks("docs/plugins.md", "lua"))
    assert Magi(casper).call("count", use=lambda surface: surface.press("a", "b", "q"))["said"] == "2 keys"
