"""The page, in a real browser."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import need
from tests.web.served import PATIENCE

ROOT = Path(__file__).resolve().parents[2]
MARKUP = "<img src=x onerror=alert(1)><b id=injected>"
KINDS_OF_LINES = """async (lines) => {
  const { diff } = await import("/static/code.js");
  return [...diff("", lines).querySelectorAll(".line")].map((line) => line.className);
}"""


@pytest.fixture(scope="module")
def window():
    """One for all, as opening it costs more than a test. Each daemon is an origin of its own."""
    chromium = need("chromium")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        yield page


@pytest.fixture
def page(window, served):
    """Fails if a script fails, the policy has to step in, or anything else is asked for."""
    own, faults = f"http://127.0.0.1:{served.port}/", []
    listeners = {
        "pageerror": faults.append,
        "dialog": faults.append,
        "console": lambda it: "Failed to load" in it.text or faults.append(it.text),
        "request": lambda it: it.url.startswith(own) or faults.append(it.url),
    }
    for event, listener in listeners.items():
        window.on(event, listener)
    window.set_viewport_size({"width": 1280, "height": 800})
    window.emulate_media(color_scheme="light")
    yield window
    injected = window.locator("#injected").count()
    window.goto("about:blank")
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    assert (injected, faults) == (0, [])


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def test_the_scripts_pass_the_recommended_lint_rules():
    config = Path(__file__).with_name("eslint.config.mjs")
    command = [need("eslint"), "--config", config, "--max-warnings=0", "reef_lsp/web/page"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_it_asks_for_the_token_and_never_looks_clean_unchecked(project, served, page):
    project.write("a.py", "print(1)\n")
    page.goto(served.url.partition("#")[0])
    page.get_by_label("Token").fill(served.token)
    page.keyboard.press("Enter")
    sources, main = page.get_by_label("Sources"), page.get_by_role("main")
    expect(sources).to_contain_text("Not fully checked")
    expect(main).to_contain_text("That does not make it clean")

    button(page, "Check now").click()
    expect(sources).to_contain_text("Passes")
    expect(main).to_contain_text("Nothing is open")

    project.write("a.py", "print(2)\n")
    expect(sources).to_contain_text("no current result for a.py")
    expect(main).to_contain_text("That does not make it clean")

    project.check()
    expect(main).to_contain_text("Nothing is open")
    served.stop()
    expect(sources).to_contain_text("State unknown")
    expect(main).not_to_contain_text("Nothing is open")


def test_findings_are_filtered_paged_and_acked_by_keyboard(project, served, page):
    project.settings('[analyzers.ruff]\nargs = ["--select", "F"]\n')
    project.write("many.py", "".join(f"import module_{n}\n" for n in range(60)))
    project.write("wide.py", 'print("😀é", missing)\nprint(absent)\n')
    project.check()
    page.goto(served.url)
    rows, detail = page.locator(".row"), page.get_by_label("The open finding")
    expect(rows).to_have_count(50)
    assert served.token not in page.url
    button(page, "Next").press("Enter")
    expect(rows).to_have_count(12)

    page.keyboard.press("/")
    page.keyboard.type("wide")
    expect(rows).to_have_count(2)
    expect(detail.locator("mark")).to_have_text("missing")
    page.reload()
    expect(rows).to_have_count(2)

    rows.first.press("ArrowDown")
    page.keyboard.press("a")
    expect(page.get_by_label("Reason")).to_be_focused()
    page.keyboard.type("Set by the host")
    page.keyboard.press("Control+Enter")
    expect(rows).to_have_count(1)
    expect(rows).to_be_focused()
    (acked,) = project.findings(status="suppressed")
    assert (acked["line"], acked["ack"]["reason"]) == (2, "Set by the host")

    page.get_by_label("Search").fill("")
    page.get_by_label("Rule").select_option("F401")
    expect(page.locator(".pager")).to_contain_text("of 60")
    rows.first.focus()
    for key in "xjx":
        page.keyboard.press(key)
    button(page, "Ack…").press("Enter")
    page.get_by_role("dialog").get_by_label("Reason").fill("Plugins")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".pager")).to_contain_text("of 58")

    tab(page, "Trend")
    expect(page.locator(".tile")).to_have_text(["59 open", "3 acked", "0 baselined"])
    expect(page.get_by_role("img", name="over time")).to_be_visible()


def test_code_that_changes_while_a_reason_is_written_is_not_acked(project, served, page):
    project.settings('[analyzers.ruff]\nargs = ["--select", "S307"]\n')
    project.write("a.py", "def f(x):\n    y = '1'\n    return eval(y)\n")
    project.check()
    page.goto(served.url)
    detail = page.get_by_label("The open finding")
    page.get_by_label("Reason").fill("A constant")
    project.edit("a.py", "'1'", "x")
    project.check()
    expect(detail).to_contain_text("changed since you opened this")
    button(page, "Acknowledge").click()
    expect(page.get_by_role("alert")).to_contain_text("changed since it was shown")
    assert project.ack_files() == []
    button(page, "Show it").click()
    expect(detail).to_contain_text("y = x")
    expect(page.get_by_label("Reason")).to_have_value("A constant")


def test_the_ledger_renews_and_approves(project, served, page):
    project.settings('[analyzers.ruff]\nargs = ["--select", "S307"]\n')
    for name in "abc":
        project.write(f"{name}.py", f"def {name}(x):\n    return eval(x + '{name}')\n")
    third = project.check().findings[2]
    project.ack("a.py:2")
    project.reef("ack", "b.py:2", "--reason", "For now", "--expires", "2d", expect=0)
    project.commit()
    project.edit("a.py", "'a'", "'changed'")
    project.check()
    served.post(
        "/tools/finding_ack", {"fingerprint": third["findingId"], "reason": "Safe", "propose": True}
    )

    page.goto(served.url)
    tab(page, "Acks")
    states, dialog = page.locator("tbody .badge"), page.get_by_role("dialog")
    expect(states).to_have_text(["proposed", "lapsed", "expiring"])
    button(page, "Review S307 in c.py").click()
    expect(dialog).to_contain_text("eval(x + 'c')")
    button(page, "Approve").click()
    expect(states).to_have_text(["lapsed", "expiring", "holding"])
    button(page, "Review S307 in a.py").click()
    expect(dialog.locator(".removed")).to_contain_text("eval(x + 'a')")
    button(page, "Renew").click()
    expect(states).to_have_text(["expiring", "holding", "holding"])
    button(page, "Review S307 in b.py").click()
    dialog.get_by_label("Expires").fill("90d")
    button(page, "Renew").click()
    expect(states).to_have_text(["holding"] * 3)
    assert project.check().code == 0


def test_markup_stays_text_everywhere(project, served, page):
    name = f"{MARKUP}.py"
    project.write(name, f"import os  # {MARKUP} \u202e\n\nprint(1)\n")
    place = {"artifactLocation": {"uri": name}, "region": {"startLine": 1}}
    rule = {"id": MARKUP, "helpUri": "javascript:alert(1)"}
    result = {
        "ruleId": MARKUP,
        "message": {"text": MARKUP},
        "locations": [{"physicalLocation": place}],
    }
    run = {"tool": {"driver": {"name": MARKUP, "rules": [rule]}}, "results": [result]}
    project.reef("ingest", "-", stdin=json.dumps({"version": "2.1.0", "runs": [run]}).encode())
    project.git("config", "user.name", MARKUP)
    project.reef("run", MARKUP, "--code", "F401", expect=0)

    page.goto(served.url)
    page.get_by_label("Rule").select_option(MARKUP)
    detail = page.get_by_label("The open finding")
    expect(detail.locator(".message")).to_have_text(MARKUP)
    expect(detail.locator(".place")).to_have_text(f"{name}:1")
    expect(detail.locator(".flagged")).to_contain_text(f"{MARKUP} ⟨U+202E⟩")
    assert detail.locator("a").count() == 0
    page.get_by_label("Reason").fill(MARKUP)
    button(page, "Acknowledge").click()
    expect(page.locator(".row")).to_have_count(0)

    tab(page, "Acks")
    expect(page.locator(".reason")).to_have_text(MARKUP)
    tab(page, "Usage")
    expect(page.get_by_role("table", name="Runs by source")).to_contain_text(MARKUP.lower())
    tab(page, "Runs")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".removed")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0


def test_a_run_and_a_fleet_are_started_followed_and_proven(project, served, page):
    project.write("a.py", "import os\n\nprint(1)\n")
    project.check()
    page.goto(served.url)
    expect(page.get_by_label("The open finding").locator(".line")).to_have_count(3)
    button(page, "Start a run…").click()
    button(page, "Start").click()
    expect(page.get_by_label("Timeline")).to_contain_text("allowed: ruff's safe fixes for F401")
    expect(page.get_by_label("Patch")).to_contain_text("-import os")
    expect(page.get_by_label("Verdicts")).to_contain_text("passed")
    patch = ["diff --git a/q.sql b/q.sql", "--- a/q.sql", "+++ b/q.sql", "@@ -1 +0,0 @@", "--- no"]
    assert page.evaluate(KINDS_OF_LINES, patch) == [
        "line file",
        *["line heading"] * 3,
        "line removed",
    ]
    proof = page.get_by_label("Proof")
    expect(proof.locator(".badge")).to_have_text("verified")

    (run,) = served.get("/sessions")["sessions"]
    os.truncate(Path(run["folder"], "patch.diff"), 1)
    button(page, "Verify again").click()
    expect(proof).to_contain_text(re.compile(r"broken.*patch\.diff was changed", re.IGNORECASE))
    verdict = page.locator("main header .badge")
    expect(verdict).to_have_text("broken")

    tab(page, "Fleets")
    button(page, "Start a fleet…").click()
    button(page, "Start").click()
    expect(verdict).to_have_text("accepted")
    page.get_by_role("table", name="Subtasks").get_by_role("link").click()
    expect(page.get_by_label("Timeline")).to_contain_text("allowed: ruff's safe fixes for F401")


CONTRASTS = """() => {
  const paint = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) { paint.fillStyle = colour; paint.fillRect(0, 0, 1, 1); }
    const linear = (v) => (v <= 10 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(linear);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const layers = (n) =>
    n ? [...layers(n.parentElement), getComputedStyle(n).backgroundColor] : [];
  const hasText = (n) => [...n.childNodes].some((it) => it.nodeType === 3 && it.data.trim());
  return [...document.body.querySelectorAll("*")].filter(hasText).map((node) => {
    const [back, fore] = [layers(node), [getComputedStyle(node).color]].map(luminance);
    return [node.textContent, (Math.max(back, fore) + 0.05) / (Math.min(back, fore) + 0.05), back];
  });
}"""


def test_text_can_be_read_in_light_and_dark_and_on_a_phone(project, served, page):
    project.write("a.py", "import os\n\nprint(missing)\n")
    project.check()
    project.edit("a.py", "\n\n", "\n\n\n")
    page.goto(served.url)
    expect(page.locator("mark")).to_be_visible()
    for system, clicks, is_dark in (("light", 0, False), ("dark", 0, True), ("dark", 1, False)):
        page.emulate_media(color_scheme=system)
        for _ in range(clicks):
            page.locator("#theme").click()
        texts = page.evaluate(CONTRASTS)
        assert [(text, ratio) for text, ratio, _ in texts if ratio < 4.5] == []
        assert {back < 0.2 for text, _, back in texts if text == "Reef"} == {is_dark}
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
