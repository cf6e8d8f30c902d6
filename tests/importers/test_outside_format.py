"""A format from another package, found by its entry point."""

import re
from pathlib import Path

import pytest

from kit.plugins import discovery

DOC = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
(EXAMPLE,) = re.findall(r"```python\n(.*?)```", DOC, re.DOTALL)
LOG = {"quizrun": 1, "model": "small", "rows": [{"q": "2+2?", "gold": "4", "said": said} for said in "45"]}


@pytest.fixture
def install(tmp_path, monkeypatch):
    def installed(source):
        module = re.sub(r"\W", "_", tmp_path.name)
        (tmp_path / f"{module}.py").write_text(source)
        about = tmp_path / "quizrun-1.0.dist-info"
        about.mkdir()
        (about / "METADATA").write_text("Name: quizrun\nVersion: 1.0\n")
        (about / "entry_points.txt").write_text(f"[evidence_kit.formats]\nquizrun = {module}:FORMAT\n")
        monkeypatch.syspath_prepend(tmp_path)
        discovery._entry_points.cache_clear()

    yield installed
    discovery._entry_points.cache_clear()


def test_the_documented_format_imports_its_file(report, install):
    install(EXAMPLE)
    (stored,) = report.bring("night.json", LOG)
    assert (stored.run.arm, stored.run.source.tool, report.scores()) == ("small", "quizrun", [(2, 1, 0)])


@pytest.mark.parametrize(
    "fault",
    [
        "import no_such_module",
        "raise SystemExit(0)",
        "FORMAT = 3",
        "FORMAT = Format('quizrun', matches=lambda file: 1 / 0, read=read)",
        "FORMAT = Format('quizrun', matches=FORMAT.matches, read=lambda path, intake: exit(0))",
        "FORMAT = Format('quizrun', matches=FORMAT.matches, read=lambda path, intake: None)",
        "FORMAT = Format('quizrun', matches=FORMAT.matches, read=lambda *given: [(read(*given)[0][0], {})])",
    ],
)
def test_a_faulty_format_fails_the_import_and_is_named(report, install, fault):
    install(f"{EXAMPLE}\n{fault}")
    assert "format 'quizrun'" in report.refusal(report.write("night.json", LOG))


def test_what_a_format_prints_stays_out_of_the_json(report, install):
    install(EXAMPLE.replace("    draft = ", "    print('reading')\n    draft = ") + "print('loaded')")
    assert len(report.bring("night.json", LOG)) == 1
