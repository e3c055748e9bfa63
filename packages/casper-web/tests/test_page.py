import pytest

from casper_web.page import markdown

URL = "https://docs.example.org/a/b.html"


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
        '<main><p>x</p></main><pre class="lang-py"><div>if a &lt; b:</div><div></div><div><br></div>    c</pre>',
    ],
)
def test_a_code_block_is_whole_however_it_is_marked_up(html):
    assert markdown(html, URL).endswith("```py\nif a < b:\n\n\n    c\n```\n")


def test_two_forms_of_an_example_do_not_run_together():
    assert "a;\n\nb;" in markdown('<pre><code class="mjs">a;</code><code class="cjs">b;</code></pre>', URL)


def test_one_article_among_many_is_not_taken_for_the_page():
    assert markdown("<article><p>a</p></article>" * 2, URL).split() == ["a"] * 2
