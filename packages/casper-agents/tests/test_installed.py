import json

import pytest

from casper_agents import installed


@pytest.mark.parametrize(
    ("name", "file", "settings"),
    [
        ("web", "extensions/web.ts", {}),
        ("Web.ts", "extensions/web.ts", {}),
        ("web", "extensions/web/index.ts", {}),
        ("web", "mine/web.js", {"extensions": ["mine"]}),
        ("web", "npm/node_modules/@acme/web/package.json", {"packages": ["npm:@acme/web@1.0.0"]}),
        ("@acme/web", "npm/node_modules/@acme/web/package.json", {"packages": [{"source": "npm:@acme/web"}]}),
        ("web", "git/example.com/acme/web/package.json", {"packages": ["git:example.com/acme/web@v1"]}),
        ("web", "git/example.com/acme/web/package.json", {"packages": ["https://example.com/acme/web.git"]}),
        ("web", "local/web/package.json", {"packages": ["./local/web"]}),
    ],
)
def test_an_extension_is_found_however_it_was_installed(tmp_path, monkeypatch, name, file, settings):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(tmp_path))
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    path = tmp_path / file
    path.parent.mkdir(parents=True)
    path.touch()
    assert installed.extensions([name]) == [str(path if path.stem == "web" else path.parent)]
