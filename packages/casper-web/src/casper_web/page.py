"""A page's main content as Markdown."""

import re
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

_MAIN = ("main, [role=main]", "article", "#content, #main, #main-content")
_NEVER_READ = "script, style, template, svg"
_FURNITURE = (
    "nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], button, select, #toc, .toc, "
    "body > header, body > footer, body > aside"
)
_LINE_NUMBERS = ".linenos, .lineno, .line-number, .gutter"
_PERMALINKS = {"", "#", "¶", "§", "🔗", "\u200b"}
_LANGUAGE = re.compile(r"(?:language|lang|highlight(?:-source)?)-([\w+#]+)")


def markdown(html: str, url: str) -> str:
    page = BeautifulSoup(html, "html.parser")
    title = " ".join(page.title.get_text().split()) if page.title else ""
    base = page.select_one("base[href]")
    for tag in page.select(f"{_NEVER_READ}, {_LINE_NUMBERS}, title"):
        tag.extract()
    content = _main_content(page)
    for tag in content.select(_FURNITURE):
        if not tag.find(["pre", "h1"]):
            tag.extract()
    for link in content.select("a[href]"):
        if link.get_text().strip() in _PERMALINKS and "#" in str(link["href"]) and not link.find("img"):
            link.extract()
    for block in content.select("pre"):
        _make_plain(page, block)
    options = ConversionOptions(
        base_url=urljoin(url, str(base["href"])) if base else url,
        preprocessing=PreprocessingOptions(enabled=False),
        extract_metadata=False,
        compact_tables=True,
        inline_data_media="alt_text_only",
        hidden_content="reachable",  # as the other tabs of an example
    )
    text = (convert(str(content), options).content or "").strip("\n")
    return f"# {title}\n\n{text}\n" if title and not content.find("h1") else f"{text}\n"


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
        if line.name == "br" or (not line.get_text().endswith("\n") and not line.find("br")):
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
