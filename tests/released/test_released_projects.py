"""The two promises. `questions/`, `packs/` and `surface.json` were written by commit db9b6c5, and are never edited."""

import csv
import inspect
import json
import shutil
from pathlib import Path

import pytest
from projects import built, json_lines, kit, snapshot, words

from kit import api
from kit.payapp.checking import check_pack
from kit.payapp.task import TASK

HERE = Path(__file__).parent
SURFACE = json.loads((HERE / "surface.json").read_text("utf-8"))
PACK = HERE / "packs/corpus/open/SPA-1001.txt"


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    stored = {name: built(shutil.copytree(HERE / name, folder / name)) for name in SURFACE["scores"]}
    return stored | {"committed": HERE.parent.parent / "site"}


@pytest.fixture
def questions(tmp_path):
    return shutil.copytree(HERE / "questions", tmp_path / "questions")


@pytest.mark.parametrize("name", SURFACE["scores"])
def test_a_stored_project_gives_the_scores_that_it_gave(name):
    fields = ("arm", "set", "grader", "passed", "items", "errors")
    lines = json_lines(kit("-C", HERE / name, "score", "--json"))
    assert {line["run"]: [line[field] for field in fields] for line in lines} == SURFACE["scores"][name]


@pytest.mark.parametrize("name", SURFACE["scores"])
def test_a_build_leaves_what_was_stored_unchanged_and_its_freeze_holds(sites, name):
    root = sites[name].parent
    for folder in ("corpus", "runs"):
        assert snapshot(root / folder) == snapshot(HERE / name / folder)
    findings = json_lines(kit("-C", root, "assure", "--json"))
    assert [finding["verdict"] for finding in findings if finding["rule"] == "A-13"] == ["PASS"]
    assert kit("audit", sites[name], "--no-browser").exit_code == 0


def test_every_setting_still_reaches_the_report(sites):
    assert "The lead passed 5 of 6, in 7 runs." in words(sites["questions"] / "index.html")
    review = words(sites["questions"] / "review.html")
    for text in ("the lead scored 83.3%", "An atlas", "Whether 33.3% holds for 6", "Every question is in English."):
        assert text in review


def test_the_limit_on_false_clearances_is_still_judged(sites):
    findings = json_lines(kit("-C", sites["packs"].parent, "assure", "--json"))
    [term] = [finding for finding in findings if finding["rule"] == "T-2"]
    assert term["verdict"] in ("PASS", "FAIL") and "Faulty packs cleared" in term["title"]


@pytest.mark.parametrize("name", SURFACE["addresses"])
def test_every_page_and_download_keeps_its_address(sites, name):
    assert [address for address in SURFACE["addresses"][name] if not (sites[name] / address).is_file()] == []


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_every_command_keeps_its_flags(command):
    result = kit(*command.split(), "--help")
    assert result.exit_code == 0
    offered = result.stdout.replace(",", " ").split()
    assert [flag for flag in SURFACE["flags"][command] if flag not in offered] == []


@pytest.mark.parametrize(
    "arguments",
    [
        ("score",),
        ("compare", "large", "small"),
        ("assure",),
        ("import", HERE / "answers.csv"),
        ("check", PACK, "--arm", "modal", "--register", PACK.with_name("register.csv")),
    ],
    ids=lambda arguments: arguments[0],
)
def test_every_command_keeps_its_json_keys(questions, arguments):
    result = kit("-C", questions, *arguments, "--json")
    assert result.exit_code == 0
    assert set(SURFACE["keys"][arguments[0]]) <= set(json_lines(result)[0])


def test_the_audit_keeps_its_json_keys(sites):
    line = json_lines(kit("audit", sites["packs"], "--no-browser", "--json"))[0]
    assert set(SURFACE["keys"]["audit"]) <= set(line)


@pytest.mark.parametrize("place", [place for place in SURFACE["keys"] if ".json" in place])
def test_downloads_keep_their_keys(sites, place):
    file, _, path = place.partition("#")
    value, _ = json.JSONDecoder().raw_decode((sites["questions"] / file).read_text("utf-8"))
    for key in filter(None, path.split("/")):
        value = value[key]
    assert set(SURFACE["keys"][place]) <= set(value)


def test_downloads_keep_their_columns_and_prose_its_placeholders(sites):
    data = sites["questions"] / "data"
    for name, columns in SURFACE["columns"].items():
        assert next(csv.reader((data / name).read_text("utf-8").splitlines()))[: len(columns)] == columns
    assert set(SURFACE["figures"]) <= set(json.loads((data / "report.json").read_text("utf-8"))["figures"])


def test_a_log_that_was_imported_then_is_known_now(questions):
    before = snapshot(questions / "runs")
    lines = json_lines(kit("-C", questions, "import", HERE / "answers.csv", "--json"))
    assert {line["run"]: line["new"] for line in lines} == {"small": False, "large": False}
    assert snapshot(questions / "runs") == before


def test_a_stored_project_takes_new_runs(questions):
    flags = ("--set", "answers", "--supersedes", "commonest", "--reason", "Again", "--jobs", 1)
    assert kit("-C", questions, "run", "--arm", "commonest", "--id", "again", "--limit", 2, *flags).exit_code == 0
    assert kit("-C", questions, "run", "--arm", "commonest", "--id", "again", "--resume").exit_code == 0
    assert json_lines(kit("-C", questions, "score", "again", "--grader", "contains", "--json"))[0]["passed"] == 1
    assert kit("-C", questions, "build", "--check").exit_code == 1
    built(questions)
    assert kit("-C", questions, "build", "--check").exit_code == 0


@pytest.mark.parametrize("name", SURFACE["api"])
def test_the_python_interface_keeps_its_arguments_and_adds_none_that_is_required(name):
    parameters, released = inspect.signature(getattr(api, name)).parameters, SURFACE["api"][name]
    assert list(parameters)[: len(released)] == released
    assert [new for new, each in parameters.items() if new not in released and each.default is each.empty] == []


def test_a_program_written_then_runs_now(questions):
    def shouts(answer, key):
        return answer.upper() == key.upper()

    assert [run.new for run in api.import_logs(questions, [HERE / "answers.csv"], api.Options())] == [False, False]
    project = api.add_grader(api.load_project(questions), api.Grader("loud", shouts, "Loud"))
    assert api.score(project, "large", grader="loud")["large"].passed == 5
    pair = api.compare(project, "large", "small")
    assert (pair.both, pair.only_a, pair.only_b, pair.neither, pair.p) == (2, 3, 0, 1, 0.25)
    assert project.runs["small"].answers["2", 0].value == "Cusco"
    assert project.sets["answers"].items["2"].key == "Lima"
    assert api.build(project).index == questions / "site/index.html"
    with pytest.raises(api.InputError) as refusal:
        api.load_project(questions / "runs")
    assert refusal.value.file.endswith("report.toml") and refusal.value.line is None and refusal.value.cause


def test_the_corpus_generator_keeps_its_import_path_and_its_packs(tmp_path):
    from kit.payapp.corpus import generate

    counts = generate(tmp_path)
    assert (counts["open"], counts["blind"]) == (64, 128)
    assert (tmp_path / "open" / PACK.name).read_bytes() == PACK.read_bytes()


def test_a_pack_is_still_checked_from_its_text():
    reader = TASK.arms["modal"].open(HERE, None)
    assert check_pack(PACK.read_text("utf-8"), PACK.name, reader).result["supportable_to_date"]


def test_the_app_keeps_its_routes_and_fields():
    from kit.payapp.app.server import create_app

    client = create_app(HERE / "packs").test_client()
    assert client.get("/style.css").mimetype == "text/css"
    assert "SPA-1001" in client.get("/?pack=open/SPA-1001").text
    form = {"text": PACK.read_text("utf-8"), "previous": "", "arm": "modal"}
    assert "Supportable to date" in client.post("/", data=form).text
    download = client.post("/", data=form | {"review": "live:modal"})
    assert download.headers["Content-Disposition"].startswith("attachment")
