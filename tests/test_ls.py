def test_every_entry_is_listed_in_order_one_a_line(casper):
    for name in ("b", ".hidden", "dir/inside", "two\nlines"):
        casper.write(name, "")
    (casper.cwd / "link").symlink_to("dir")
    (casper.cwd / "lost").symlink_to("gone")
    assert casper.said("ls") == ".hidden\nb\ndir/\nlink -> dir\nlost -> gone\ntwo\\nlines"
    assert casper.said("ls", path="link") == "inside"
    assert casper.said("ls", path="dir/inside") == "dir/inside"
    assert casper.said("ls", path="lost") == "lost -> gone"
    assert casper.call("ls")["shown"]["lines"][2] == [{"role": "path", "text": "dir/"}]


def test_an_empty_directory_says_so(casper):
    assert casper.said("ls") == "(empty directory)"


def test_a_missing_directory_suggests_a_near_one(casper):
    casper.write("source/f", "")
    assert "Did you mean source?" in casper.failure("ls", path="sorce")


def test_a_large_directory_is_capped_with_a_count(casper):
    for number in range(1005):
        casper.write(f"{number:04}", "")
    *names, footer = casper.said("ls").split("\n")
    assert names == [f"{number:04}" for number in range(1000)]
    assert footer.startswith("(1000 of 1005 entries")


def test_a_plugin_may_loop_over_a_missing_directory(casper):
    casper.plugin("""casper.tool("probe", { run = function()
      for _, entry in ipairs(casper.fs.ls("gone")) do return entry.name end
      return (select(2, casper.fs.ls("gone")))
    end })""")
    assert "gone does not exist" in casper.said("probe")


def test_the_default_path_is_in_the_schema_and_changes_nothing(casper):
    casper.write("sub/f", "")
    assert casper.tools()["ls"]["parameters"]["properties"]["path"]["default"] == "."
    assert casper.said("ls") == casper.said("ls", path=".") == casper.said("ls", path="") == "sub/"
