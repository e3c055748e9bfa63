import pytest

from casper_core.errors import Failure
from casper_web import page

URL = "https://docs.example.org/a/b.html"


def markdown(html, url):
    return "".join(page.markdown(html, url))


def test_only_the_main_content_is_kept_with_absolute_links():
    html = """<title>Guide</title><nav><a href=/>Home</a></nav><p>Banner</p>
    <main><h2>Start<a href="#start">¶</a></h2><p>See <a href="../c.html">this</a>.<script>run()</script></p></main>"""
    assert markdown(html, URL) == "# Guide\n\n## Start\n\nSee [this](https://docs.example.org/c.html).\n"
    assert "(https://docs.example.org/z/q)" in markdown('<base href="/z/"><a href=q>q</a>', URL)


@pytest.mark.parametrize(
    "html",
    [
        '<pre><code class="language-py">if a &lt; <a href=x>b</a>:\n\n\n    c</code><button>Copy</button></pre>',
        '<div class="highlight-py"><pre>if a &lt; b:<br><br><br>    c</pre></div>',
        '<table><tr><td class=linenos>1</td><td><pre class="lang-py">if a &lt; b:\n\n\n    c</pre></td></tr></table>',
        '<div class=gutter><pre class="lang-py"><a href=#1 data-nosnippet>1</a>if a &lt; b:\n\n\n    c</pre></div>',
        '<main><p>x</p></main><pre class="lang-py"><div>if a &lt; b:</div><div></div><div><br></div>    c</pre>',
    ],
)
def test_a_code_block_is_whole_however_it_is_marked_up(html):
    assert markdown(html, URL).endswith("```py\nif a < b:\n\n\n    c\n```\n")


def test_two_forms_of_an_example_do_not_run_together():
    assert "a;\n\nb;" in markdown('<pre><code class="mjs">a;</code><code class="cjs">b;</code></pre>', URL)


def test_one_article_among_many_is_not_taken_for_the_page():
    assert markdown("<article><p>a</p></article>" * 2, URL).split() == ["a"] * 2


def test_doxygens_code_keeps_its_lines_and_indentation():
    lines = '<div class="line">if a:</div>\n<div class="line">    <span>pass</span></div>\n<div class="ttc">tip</div>'
    assert markdown(f'<div class="fragment">{lines}</div>', URL) == "```\nif a:\n    pass\n```\n"
    assert "S<T>\nwhere T" in markdown("<pre>S&lt;T><div>where T</div></pre>", URL)


def test_links_that_tell_nothing_are_left_out():
    html = """<details><summary><h2><a href="#a">A</a><a href="#a">\uf0c1</a></h2></summary>
    <p><a href=c title=tip>c</a> <a href="javascript:go()">d</a><a href=/run title=Run></a></p>
    <h3><button>Why?</button></h3></details>"""
    assert markdown(html, URL) == "## A\n\n[c](https://docs.example.org/a/c) d\n\n### Why?\n"


@pytest.mark.parametrize("html", ["<meta http-equiv=Refresh content='0; URL=c'>", "<frameset><frame src=c></frameset>"])
def test_a_page_that_only_leads_to_another_gives_its_link(html):
    assert markdown(html, URL).endswith("](https://docs.example.org/a/c)\n")


@pytest.mark.parametrize("place", ["<h2 id=é>B</h2>", "<a name=é></a><h2>B</h2>", "<h2><a id=é href=#é>¶</a>B</h2>"])
def test_a_fragment_divides_the_page_at_its_line(place):
    assert page.markdown(f"<p>a</p>{place}<p>c</p>", URL, "%C3%A9") == ("a\n\n", "## B\n\nc\n")
    assert page.markdown(f"<p>a</p>{place}", URL, "absent") == ("", "a\n\n## B\n")


def test_no_text_is_lost_silently():
    assert markdown("<title>App</title><div id=root></div>", URL) == ""
    assert markdown("<div>" * 200 + "deep", URL) == "deep\n"
    with pytest.raises(Failure, match="raw=true"):
        markdown("<div>" * 1100 + "deep", URL)
