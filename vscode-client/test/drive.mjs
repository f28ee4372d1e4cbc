// One sitting in VS Code. tests/editors/test_vscode.py sets the scene, and looks at what is left.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import {
  all,
  answer,
  clearToasts,
  find,
  gone,
  goTo,
  notification,
  open,
  page,
  palette,
  perform,
  problems,
  prompt,
  quickFix,
  quickFixes,
  review,
  scene,
  status,
} from "./editor.mjs";

const { folder, worktree, tools, userSettings } = scene;
const REASON = "The folder comes from our own settings";
const FINDING = "call with `shell=True`";

const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const acksIn = (root) => readdirSync(`${root}/.reef/acks`).filter((name) => name.endsWith(".json"));
const problem = (text) => problems(text).first().waitFor();

function setWorkspace(folders, settings = {}) {
  writeFileSync(
    scene.workspace,
    JSON.stringify({ folders: folders.map((path) => ({ path })), settings }),
  );
}

async function install() {
  await status("Reef: not running");
  await notification("reef.path names nowhere/reef");
  await clearToasts();
  setWorkspace([folder]);
  await notification("The reef command was not found", "Install");
  await notification("Reef needs Python 3.11 or later");
  if (scene.python) {
    symlinkSync(scene.python, `${tools}/python3.11`);
    await notification("Reef needs Python", "Try Again");
    await notification("Installing Reef");
  } else {
    symlinkSync(scene.reef, `${tools}/reef`);
    mkdirSync(`${folder}/.venv/bin`, { recursive: true });
    symlinkSync(scene.reef, `${folder}/.venv/bin/reef`); // which no script may name
    await clearToasts();
    await palette("Reef: Restart the Server");
  }
  await status("Reef: fresh · 1 open");
}

async function acknowledge() {
  await open("jobs.py");
  await page.keyboard.press("Control+Shift+M");
  await problem(FINDING);
  await goTo("6:8");
  await quickFix("Acknowledge S602 with a scope or expiry…");
  await prompt("It watches: jobs.py:");
  await answer(REASON);
  await prompt("whichever suits the rule");
  await page.keyboard.press("Enter");
  await prompt("A date such as");
  await answer("next week");
  await find(".quick-input-message", "next week").waitFor();
  await page.keyboard.press("Escape");

  await goTo("6:8");
  await quickFix("Acknowledge S602…");
  await prompt("Why is this code fine");
  await page.keyboard.press("Enter"); // the reason is still there
  await gone(problems(FINDING));
  await status("Reef: fresh · 0 open, 1 acked");
  await find(".pane-header", "Reef").click();
  await review(REASON).waitFor();
}

async function lapseAndRenew() {
  await goTo("6:27");
  await page.keyboard.insertText(" + folder");
  await problem("lapsed");
  await status("1 open, 1 lapsed");
  await page.keyboard.press("Control+S");
  await review("lapsed").waitFor();
  if (scene.picture) {
    await notification("Acknowledged");
    await clearToasts();
    await page.setViewportSize({ width: 1100, height: 560 });
    await goTo("6:8");
    await quickFixes("Renew the ack");
    await page.screenshot({ path: scene.picture });
    await page.keyboard.press("Escape");
    await page.setViewportSize({ width: 1100, height: 800 });
  }
  await review("lapsed").hover();
  await review("lapsed").getByLabel("Renew").dblclick();
  await gone(problems(FINDING));
  await status("Reef: fresh · 0 open, 1 acked");
  await palette("Reef: Verify This File");
  await notification("jobs.py: results are current");
  assert.equal(await all(".notifications-center .codicon-error").count(), 0);
  await clearToasts();
}

async function rejectAProposal() {
  writeFileSync(`${folder}/pair.py`, "import os, sys\n");
  await status("Reef: fresh · 2 open");
  execFileSync(scene.reef, ["ack", "pair.py:1:8", "--propose", "--reason", "For later"], {
    cwd: folder,
  });
  await review("For later").hover();
  await review("For later").getByLabel("Reject").click();
  await notification("Rejected the proposed ack of F401");
  await clearToasts();
}

async function useANotebook() {
  copyFileSync(scene.notebook, `${folder}/study.ipynb`);
  await status("Reef: fresh · 3 open");
  await open("study.ipynb");
  await find(".cell-editor-container .squiggly-warning").waitFor({ state: "attached" });
  await problems("`json` imported but unused").filter({ hasText: "[Ln 2, Col 8]" }).dblclick();
  await quickFix("Fix F401");
  await gone(problems("`json` imported but unused"));
  await page.keyboard.press("Control+S");
  await gone(all(".tab.dirty"));
  await status("Reef: fresh · 2 open");
  assert.deepEqual(read(`${folder}/study.ipynb`).cells[1].source.join("").trim(), "print(total)");
}

async function addAWorktree() {
  const git = (...args) => execFileSync("git", args, { cwd: folder });
  git("add", "jobs.py", "ruff.toml", ".reef");
  git("commit", "--message", "Review");
  git("-C", worktree, "merge", "--quiet", "main");
  setWorkspace([folder, `${worktree}/sub`]);
  await notification(`Let Reef run ruff in ${worktree}?`, "Trust This Folder");
  await status("Reef: fresh · 2 open, 2 acked in 2 workspaces");
  await notification(`Reef now runs the analyzers of ${worktree}.`);
  assert.equal(await all(".notifications-center .monaco-list-row", "reef trust").count(), 0);
  await clearToasts();

  await review("project: S602").waitFor();
  await review("other: S602").hover();
  await review("other: S602").getByLabel("Take Back").dblclick();
  await notification("other: Took back the ack of S602");
  await page.locator("[aria-label*='other: fail, 1 open, 0 acked']").first().waitFor();
  assert.deepEqual([acksIn(folder).length, acksIn(worktree).length], [1, 0]);
  await clearToasts();
}

async function wrapOtherServers() {
  await palette("View: Move Panel Right"); // or the list has no room for all its rows
  await open("main.c");
  const offer = "for Ruff, clangd, Go, rust-analyzer and Biome in project,";
  await notification(offer);
  assert.ok(!existsSync(`${process.env.HOME}/.local/share/reef/vscode`), "a script came unasked");
  await notification(offer, "Start Through Reef");
  await notification("Reef now wraps");
  await clearToasts();
  await goTo("1:27");
  await quickFix("Acknowledge -Wdivision-by-zero…");
  await prompt("Acknowledge in project");
  await answer("It is meant to trap");
  await gone(problems("Division by zero"));

  await open("pair.py");
  await problem(/`os` imported but unused\s*Ruff/);
  await gone(problems(/imported but unused\s*reef/));
  await goTo("1:8");
  const titles = await quickFix("Acknowledge F401 (`os` imported but unused)…");
  assert.deepEqual(titles, [...new Set(titles)]);
  assert.ok(
    titles.some((title) => title.includes("Remove unused import")),
    titles,
  );
  await prompt("It watches");
  await answer("Imported for its effect");
  await gone(problems("`os` imported but unused"));
  await problem("`sys` imported but unused");
  assert.equal(read(userSettings)["go.alternateTools"].dlv, "mine");
}

async function unwrapThem() {
  await palette("Reef: Unwrap Other Servers");
  await prompt("Put these settings back");
  await find(".quick-input-list .monaco-list-row", "biome.lsp.bin").waitFor();
  await page.keyboard.press("Enter");
  await problem("Division by zero");
  await problem("`os` imported but unused");
  await notification("shows the same findings", "Turn Off Ruff's Diagnostics");
  await gone(problems("`os` imported but unused"));
  await problem("`sys` imported but unused");
  await notification("Reef still wraps the extension for Go");
}

async function muteAndShowAcks() {
  await palette("Reef: Show or Hide Acknowledged Findings");
  await find(".squiggly-hint").waitFor({ state: "attached" });
  setWorkspace([folder, `${worktree}/sub`], { "reef.mute": ["ruff"], "ruff.lint.enable": false });
  await status("· ruff muted");
  await gone(problems("`sys` imported but unused"));
}

await perform([
  install,
  acknowledge,
  lapseAndRenew,
  rejectAProposal,
  useANotebook,
  addAWorktree,
  wrapOtherServers,
  unwrapThem,
  muteAndShowAcks,
]);
