"""A page's main content as Markdown."""

import re
from contextlib import suppress
from urllib.parse import unquote, urljoin

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString
from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

from casper_core.errors import Failure

_MAIN = ("main, [role=main]", "article", "#content, #main, #main-content")
_NEVER_READ = "script, style, template, svg, title, .fragment .ttc"
_LINE_NUMBERS = ".linenos, .lineno, .line-number, .src-line-numbers, .gutter, pre [data-nosnippet]"
_FURNITURE = (
    "nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], select, #toc, .toc, "
    "body > header, body > footer, body > aside, "
    "button:not([role=tab], [aria-controls], h2 *, h3 *, h4 *)"  # these name the text that they open
)
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_ICON = re.compile(r"[\s#¶§🔗\u200b\ue000-\uf8ff]*")
_LANGUAGE = re.compile(r"(?:language|lang|highlight(?:-source)?)-([\w+#]+)")
_MARK = "\ufdd0"  # Unicode keeps it for a program's own use


def markdown(html: str, url: str, fragment: str = "") -> tuple[str, str]:
    """What comes before the line that `fragment` names, if it names one, and the rest."""
    # Code is not always in a `pre`, and elsewhere the parser would shorten its indentation.
    page = BeautifulSoup(html.replace(_MARK, ""), "html.parser", preserve_whitespace_tags={"pre", "div"})
    title = " ".join(page.title.get_text().split()) if page.title else ""
    if base := page.select_one("base[href]"):
        with suppress(ValueError):
            url = urljoin(url, str(base["href"]))
    _link_other_pages(page)
    for tag in page.select(_NEVER_READ):
        tag.extract()
    for tag in page.select(_LINE_NUMBERS):
        if not re.search(r"[^\d\s]", tag.get_text()):  # a layout may use the same names
            tag.extract()
    for tag in page.select("div.fragment:has(> .line)"):  # Doxygen's code
        tag.name = "pre"
    content = _main_content(page)
    for tag in content.select(_FURNITURE):
        if not tag.find(["pre", "h1"]):
            tag.extract()
    for link in content.select("a[href]"):
        _trim(link)
    for tag in content(["details", "summary"]):  # or a summary is made bold, with its headings and code
        tag.name = "div"
    for block in content.select("pre"):
        _make_plain(page, block)
    if fragment:
        _mark(content, unquote(fragment))
    if not (text := _converted(content, url)):
        return "", ""
    text = f"# {title}\n\n{text}\n" if title and not content.find("h1") else f"{text}\n"
    start = text.rfind("\n", 0, max(text.find(_MARK), 0)) + 1
    return text[:start], text[start:].replace(_MARK, "")


def _converted(content: Tag, url: str) -> str:
    options = ConversionOptions(
        base_url=url,
        preprocessing=PreprocessingOptions(enabled=False),
        extract_metadata=False,
        compact_tables=True,
        inline_data_media="alt_text_only",
        hidden_content="reachable",  # as the other tabs of an example
        max_depth=1024,
    )
    result = convert(str(content), options)
    if any("depth" in str(warning.kind).lower() for warning in result.warnings):
        raise Failure(f"{url} is nested too deeply to convert whole; use raw=true")
    return (result.content or "").strip("\n")


def _link_other_pages(page: BeautifulSoup) -> None:
    """A browser would load these by itself, and they may be all that there is."""
    for tag in page.select("frame[src], iframe[src], meta[http-equiv=refresh i][content*='=']"):
        moved = tag.name == "meta"
        href = str(tag["content"]).partition("=")[2].strip(" '\"") if moved else str(tag["src"])
        line = page.new_tag("p")
        line.append(page.new_tag("a", href=href, string="This page has moved" if moved else "A frame"))
        if moved:
            (page.body or page).append(line)
        else:
            tag.insert_before(line)
            del tag["src"]


def _trim(link: Tag) -> None:
    """Drop a tooltip, a permalink and a link to nowhere. The element stays, since a fragment may name it."""
    href = str(link["href"])
    del link["title"]
    if "#" in href and _ICON.fullmatch(link.get_text()) and not link.find("img"):
        link.clear()
    is_empty = not (link.get_text().strip() or link.find("img"))
    if is_empty or href.startswith("javascript:") or (href.startswith("#") and link.find_parent(_HEADINGS)):
        link.name = "span"


def _mark(content: Tag, name: str) -> None:
    target = content.find(id=name) or content.find("a", {"name": name})
    for text in target.next_elements if target else ():
        if type(text) is NavigableString and text.strip():
            text.replace_with(re.sub(r"(?<=\S)", _MARK, text, count=1))
            return


def _main_content(page: BeautifulSoup) -> Tag:
    """The one element that the page marks as that, unless it lacks some of the code, or most of the paragraphs."""
    for selector in _MAIN:
        found = page.select(selector)
        if len(found) == 1 and len(found[0]("pre")) == len(page("pre")) and 2 * len(found[0]("p")) >= len(page("p")):
            return found[0]
    return page


def _make_plain(page: BeautifulSoup, block: Tag) -> None:
    """Leave a code block only its text and language. Links in it, or a table around it, would change the code."""
    nearby = [*block("code", limit=1), block, *block.find_parents(limit=2)]
    classes = " ".join(name for tag in nearby for name in tag.get_attribute_list("class"))
    for line in block.select("br, div"):
        before, after = (each.get_text() if each else "" for each in (line.previous_sibling, line.next_sibling))
        if line.name == "div" and before and not before.endswith("\n"):
            line.insert_before("\n")
        if line.name == "br" or not (line.get_text().endswith("\n") or line.find("br") or after.startswith("\n")):
            line.insert_after("\n")
    for other in block.select(":scope > code + code"):  # the same example in another language
        if other.previous_sibling is other.find_previous_sibling() and other.get("class"):
            other.insert_before("\n\n")
    code = page.new_tag("code", string=block.get_text())
    if language := _LANGUAGE.search(classes):
        code["class"] = f"language-{language[1]}"
    block.clear()
    block.attrs = {}
    block.append(code)
    for table in block.find_parents("table"):
        for part in (table, *table(["thead", "tbody", "tfoot", "tr", "th", "td"])):
            part.name = "div"
