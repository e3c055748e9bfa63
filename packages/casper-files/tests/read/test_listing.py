import os

from casper_files.read.listing import ls, stat


def test_entries_have_names_and_times(call, tmp_path):
    for name in "ba":
        (tmp_path / name).write_text("xy")
        os.utime(tmp_path / name, (5, 1234.5))
    first = {"name": "a", "mtime": 1234, "mtime_ns": 1_234_500_000_000, "size": 2, "kind": "file"}
    assert ls(call, ".", limit=1) == ([first], None, 2)


def test_a_missing_directory_is_an_empty_list_and_a_reason(call):
    entries, why, _ = ls(call, "gone")
    assert entries == []
    assert "gone does not exist" in why


def test_a_link_says_where_it_leads(call, tmp_path):
    (tmp_path / "here").symlink_to(".")
    (tmp_path / "nowhere").symlink_to("gone")
    assert stat(call, "here").items() >= {"kind": "link", "target": ".", "leads_to": "directory"}.items()
    assert stat(call, "nowhere")["leads_to"] is None
