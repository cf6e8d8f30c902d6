"""The app, driven as a person would drive it, and the screenshots of it."""

import pytest
from projects import built, kit, words

from kit.payapp.app.scenes import choose_scenes
from kit.payapp.app.serving import serving
from kit.payapp.app.shooting import take_shots
from kit.project import load_project
from kit.site.audit.rendered import Tab, audit_tab


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("app")
    assert kit("init", root, "--example", "payapp").exit_code == 0
    return root


def test_the_form_an_error_and_a_result_work_and_are_accessible(browser, root):
    with serving(root) as url, browser.new_context() as context:
        page = context.new_page()
        page.goto(url)
        assert audit_tab(Tab(page), "form") == []
        page.get_by_label("Paste a pack").fill("half a pack")
        page.get_by_role("button", name="Check the pack").click()
        page.wait_for_selector("#text-error")
        assert page.get_by_label("Paste a pack").input_value() == "half a pack"
        assert audit_tab(Tab(page), "error") == []
        page.get_by_label("Or upload one").set_input_files(root / "corpus/open/SPA-1001.txt")
        page.get_by_role("button", name="Check the pack").click()
        assert "Pack SPA-1001" in page.locator("#answer").inner_text()
        assert audit_tab(Tab(page), "result") == []


def test_screenshots_show_two_successes_and_two_limits_and_reach_the_site(browser, root):
    project = load_project(root)
    shots = take_shots(project, choose_scenes(project, list(project.runs)), browser).shots
    assert all(sum(shot.shows == kind for shot in shots) >= 2 for kind in ("success", "limit"))
    site = built(root)
    text = words(site / "03-app-ui.html")
    assert all(shot.title in text for shot in shots)
    assert "is stale" not in text
    assert len(list(site.rglob("*.png"))) == len(shots)
