// Uses VS Code in a browser as a person would. tests/editors/test_vscode.py sets the scene.
// Given a file name as its last argument, it also takes the README's picture.

import { writeFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [executablePath, address, folder, picture] = process.argv.slice(2);
const REASON = "The folder comes from our own settings";
const FINDING = "call with `shell=True`";

const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--disable-sync"],
});
const page = await browser.newPage({ viewport: { width: 1100, height: 560 } });
page.setDefaultTimeout(90_000);

const find = (selector, hasText) => page.locator(selector, { hasText }).first();
const status = (text) => find(".statusbar-item", text).waitFor();
const problem = (text) => find(".markers-panel .monaco-list-row", text);
const toast = (text) => find(".notification-toast", text);
const review = (text) => find(".pane:has([aria-label='Reef Section']) .monaco-list-row", text);

async function palette(title) {
  await page.keyboard.press("F1");
  await find(".quick-input-widget input[type=text]").fill(`>${title}`);
  await find(".quick-input-list .monaco-list-row.focused", title).waitFor();
  await page.keyboard.press("Enter");
}

async function goTo(position) {
  await page.keyboard.press("Control+1");
  await page.keyboard.press("Control+G");
  await find(".quick-input-widget input[type=text]").fill(`:${position}`);
  await find(".quick-input-list .monaco-list-row", "Press 'Enter' to go to line").waitFor();
  await page.keyboard.press("Enter");
  await find(".statusbar-item", `Ln ${position.replace(":", ", Col ")}`).waitFor();
}

/** The menu closes when the diagnostics change under it, so it may need opening again. */
async function quickFixes(title) {
  const row = find(".action-widget .monaco-list-row", title);
  for (let attempt = 1; ; attempt++) {
    await page.keyboard.press("Control+Period");
    try {
      return await row.waitFor({ timeout: 5000 });
    } catch (error) {
      if (attempt === 15) throw error;
      await page.keyboard.press("Escape");
    }
  }
}

async function mendTheSetting() {
  await status("Reef: not running");
  await toast("reef.path names nowhere/reef").waitFor();
  await palette("Notifications: Clear All Notifications");
  writeFileSync(`${folder}/.vscode/settings.json`, "{}");
  await status("Reef: fresh · 1 open");
}

async function acknowledge() {
  await goTo("6:8");
  await quickFixes("Acknowledge S602…");
  await page.keyboard.press("Enter");
  await find(".quick-input-widget", "Why is this code fine").waitFor();
  await find(".quick-input-widget", "It watches: jobs.py:").waitFor();
  await find(".quick-input-widget input[type=text]").fill(REASON);
  await page.keyboard.press("Enter");
  await problem(FINDING).waitFor({ state: "detached" });
  await status("Reef: fresh · 0 open, 1 acked");
  await find(".pane-header", "Reef").click();
  await review(REASON).waitFor();
}

async function changeTheCode() {
  await goTo("6:27");
  await page.keyboard.insertText(" + folder");
  await problem(FINDING).waitFor();
  await problem("lapsed").waitFor();
  await status("1 open, 1 lapsed");
  await page.keyboard.press("Control+S");
  await review("lapsed").waitFor();
}

async function takePicture(path) {
  await palette("Notifications: Clear All Notifications");
  await goTo("6:8");
  await quickFixes("Renew the ack");
  await page.screenshot({ path });
  await page.keyboard.press("Escape");
}

async function renew() {
  await review("lapsed").hover();
  await review("lapsed").getByLabel("Renew").dblclick();
  await problem(FINDING).waitFor({ state: "detached" });
  await status("Reef: fresh · 0 open, 1 acked");
}

async function useThePalette() {
  await palette("Reef: Verify This File");
  await toast("jobs.py: results are current").waitFor();
  await palette("Reef: Show or Hide Acknowledged Findings");
  await find(".squiggly-hint").waitFor({ state: "attached" });
}

async function turnOffTheRival() {
  await goTo("1:1");
  await page.keyboard.insertText("import os\n");
  await problem("A second copy").waitFor();
  await page.getByRole("button", { name: "Turn Off Ruff's Diagnostics" }).click();
  await problem("A second copy").waitFor({ state: "detached" });
  await problem("imported but unused").waitFor();
}

try {
  await page.goto(`${address}?folder=${encodeURIComponent(folder)}`);
  await mendTheSetting();
  await find(".explorer-folders-view .monaco-list-row", "jobs.py").dblclick();
  await find(".squiggly-warning, .squiggly-error").waitFor({ state: "attached" });
  await page.keyboard.press("Control+Shift+M");
  await problem(FINDING).waitFor();
  await acknowledge();
  await changeTheCode();
  if (picture) await takePicture(picture);
  await renew();
  await useThePalette();
  await turnOffTheRival();
} catch (error) {
  const path = `${process.env.HOME}/failure.png`;
  await page.screenshot({ path });
  console.error(`${await page.locator("body").innerText()}\nThe screen is saved as ${path}`);
  throw error;
} finally {
  await browser.close();
}
