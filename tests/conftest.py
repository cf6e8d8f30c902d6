import sys

import pytest
from scripted_server import KEY, serving

from kit.plugins import discovery
from kit.running.chat.settings import SETTINGS


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A scripted chat server, with the settings that name it and none of the user's own."""
    for setting in SETTINGS:
        monkeypatch.delenv(setting.name, raising=False)
    with serving() as script:
        settings = {"BASE_URL": script.url, "MODEL": "scripted", "API_KEY": KEY, "KIT_STATE_DIR": tmp_path / "state"}
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))
        yield script


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package with one entry point where Python finds it."""

    def install(group, name, source, target="TASK"):
        folder = tmp_path / f"installed-{group}-{name}"
        (folder / f"outside_{name}-1.dist-info").mkdir(parents=True)
        (folder / f"outside_{name}.py").write_text(source)
        (folder / f"outside_{name}-1.dist-info/METADATA").write_text(f"Name: outside-{name}\nVersion: 1\n")
        entry = f"[evidence_kit.{group}]\n{name} = outside_{name}:{target}\n"
        (folder / f"outside_{name}-1.dist-info/entry_points.txt").write_text(entry)
        monkeypatch.syspath_prepend(folder)
        sys.modules.pop(f"outside_{name}", None)
        discovery._entry_points.cache_clear()

    yield install
    discovery._entry_points.cache_clear()
