"""Finishing a job on the page, in a real browser: select, start, apply and resume."""

import re
import shlex

from playwright.sync_api import expect

from tests.agents.workers.bench import FIX, KEY, model_settings
from tests.agents.workers.loopback import FINISH, Loopback, calls
from tests.support.samples import select
from tests.web.served import until
from tests.web.test_daemon_work import with_worker
from tests.web.test_page import button, page, tab, window  # noqa: F401

# ruff: noqa: F811


def test_a_selection_and_a_reason_last(project, served, page):
    select(project, "F401")
    project.write("lib/deep/many.py", "".join(f"import module_{n}\n" for n in range(60)))
    project.write("lib/a.py", "import one\nimport two\nimport three\nimport four\n")
    project.write("library/b.py", "import five\n")
    project.check()
    page.goto(served.url)
    rows, boxes = page.locator(".row"), page.locator(".list input")
    selected, reason = page.locator(".selection strong"), page.get_by_label("Reason")
    reason.fill("Half a thou")
    rows.nth(1).click()
    expect(reason).to_have_value("")
    boxes.nth(0).click()
    boxes.nth(2).click(modifiers=["Shift"])
    tab(page, "Trend")
    tab(page, "Findings")
    expect(selected).to_have_text("3 selected")
    expect(page.locator(".list input:checked")).to_have_count(3)
    expect(reason).to_have_value("Half a thou")

    button(page, "Clear").click()
    page.get_by_label("Folder").select_option("lib")
    expect(page.locator(".pager")).to_contain_text("of 64")
    page.get_by_label("Folder").select_option("lib/deep")
    expect(page.locator(".pager")).to_contain_text("of 60")
    page.get_by_label("Select all on this page").click()
    expect(selected).to_have_text("50 selected")
    button(page, "Select all 60").click()
    expect(selected).to_have_text("60 selected")
    button(page, "Ack…").click()
    snippet = page.locator(".snippet").first
    # A line no higher than its letters has its underscores clipped.
    assert (
        snippet.evaluate("it => it.clientHeight / parseFloat(getComputedStyle(it).fontSize)") > 1.4
    )
    page.get_by_role("dialog").get_by_label("Reason").fill("Plugins")
    page.keyboard.press("Control+Enter")
    expect(rows).to_have_count(0)
    assert len(project.check().findings) == 5


def test_a_finding_shows_its_proposal_and_renews_its_lapsed_ack(project, served, page):
    select(project)
    project.write("a.py", "def f(x):\n    return eval(x)\n")
    proposal = {"fingerprint": project.check().findings[0]["findingId"], "reason": "Only digits"}
    served.post("/tools/finding_ack", proposal | {"propose": True})
    page.goto(served.url)
    expect(page.locator(".row")).to_contain_text("proposed")
    expect(page.get_by_label("Proposal")).to_contain_text("Only digits")
    button(page, "Approve").click()
    expect(page.locator(".row")).to_have_count(0)
    project.edit("a.py", "eval(x)", "eval(x + '0')")
    project.check(expect=1)
    expect(page.get_by_label("Reason")).to_have_value("Only digits")
    button(page, "Renew").click()
    expect(page.locator("#toast")).to_contain_text("Renewed")
    project.check(expect=0)


def test_a_start_warns_of_what_cannot_be_accepted(project, served, page):
    project.write("a.py", "import os\n\nprint(missing)\n")
    project.check()
    project.settings('[analyzers.house]\ncommand = ["./lint"]\nfiles = ["*.py"]\n')
    page.goto(served.url)
    expect(page.get_by_label("Sources")).to_contain_text("house")
    tab(page, "Runs")
    button(page, "Start a run…").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Not trusted, so not run: house")
    dialog.get_by_label("Rules").fill("F401, F821")
    expect(dialog).to_contain_text("No safe fix is known for 1 of 2 findings")


def test_an_accepted_patch_is_delivered_to_a_workspace_in_a_subfolder(project, served, page):
    flawed, fixed = "import os\r\n\r\nprint(1)\r\n", "\r\nprint(1)\r\n"
    (project.root / ".git").rename(project.folder / ".git")
    project.settings("")
    project.write("a.py", flawed.encode())
    project.reef("run", "Drop the import", "--code", "F401", expect=0)
    page.goto(served.url)
    tab(page, "Runs")
    page.get_by_role("link", name="Drop the import").click()
    expect(page).to_have_title("Drop the import · Reef")
    with page.expect_download() as started:
        button(page, "Download").click()
    shown = page.get_by_label("The changes").text_content()
    assert started.value.path().read_bytes() == shown.encode()
    project.git("apply", "--check", "--directory=project", str(started.value.path()))

    project.reef(*shlex.split(page.locator(".command").text_content())[1:], expect=0)
    assert project.read("a.py") == fixed
    button(page, "Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("a.py")
    project.write("a.py", flawed.encode())
    button(page, "Apply").click()
    expect(page.get_by_label("Patch")).to_contain_text("Applied it to 1 file")
    assert project.read("a.py") == fixed


def test_a_cancelled_fleet_is_resumed(project, served, page):
    with_worker(project).write("a.py", "from os import *\n\nprint(1)\n")
    select(project, "F403")
    project.reef("trust", expect=0)
    fleet = served.post("/fleets", {"worker": "patient"}, 202)["id"]
    until((project.folder / "started").exists)
    page.goto(served.url)
    tab(page, "Fleets")
    page.get_by_role("table").get_by_role("link").click()
    verdict = page.locator("main header .badge")
    served.post(f"/fleets/{fleet}/resume", expect=409)
    served.post(f"/fleets/{fleet}/apply", expect=409)
    button(page, "Cancel").click()
    expect(verdict).to_have_text("cancelled")
    expect(page.get_by_role("table", name="Subtasks")).to_contain_text(re.compile(r"in a\.py"))
    (project.folder / "go").touch()
    button(page, "Resume").click()
    expect(verdict).to_have_text("accepted")
    expect(page.get_by_label("Timeline")).to_contain_text("resume")
    button(page, "Apply").click()
    expect(page.get_by_label("Patch")).to_contain_text("Applied")
    assert project.read("a.py") == "print(1)\n"


def test_usage_has_the_tokens_of_a_model_workers_run(project, served, page):
    server = Loopback(calls(FIX), FINISH)
    project.write("a.py", "import os\n\nprint(1)\n")
    project.settings(model_settings(server).replace("workers.w", "workers.tidier"))
    run = ("run", "Tidy up", "--code", "F401")
    said = project.reef(*run, "--worker", "tidier", env={"MODEL_ACCESS": KEY}, expect=0).out
    server.close()
    project.reef(*run, expect=0)
    page.goto(served.url)
    tab(page, "Usage")
    rows = page.get_by_role("table", name="Usage by worker").locator("tbody tr")
    expect(rows.first).to_contain_text("autofix")
    tokens = re.search(r"(\d+) tokens in, (\d+) out", said).groups()
    expect(rows.last.locator("td")).to_have_text(["tidier", "openai", "m-1", "1", *tokens])
