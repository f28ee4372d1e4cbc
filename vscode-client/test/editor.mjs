// VS Code in a browser, and the moves of a person who uses it.

import { chromium } from "playwright-core";

export const scene = JSON.parse(process.argv[2]);

const browser = await chromium.launch({
  executablePath: scene.chromium,
  args: ["--disable-gpu", "--disable-quic", "--disable-sync"],
});
export const page = await browser.newPage({ viewport: { width: 1100, height: 800 } });
page.setDefaultTimeout(scene.patience);

export const all = (selector, hasText) => page.locator(selector, { hasText });
export const find = (selector, hasText) => all(selector, hasText).first();
export const status = (text) => find(".statusbar-item", text).waitFor();
export const problems = (text) => all(".markers-panel .monaco-list-row", text);
export const prompt = (text) => find(".quick-input-widget", text).waitFor();
export const review = (text) =>
  find(".pane:has([aria-label='Reef Section']) .monaco-list-row", text);
export const gone = (locator) => locator.first().waitFor({ state: "detached" });

const input = find(".quick-input-widget input[type=text]");

export async function answer(text) {
  await input.fill(text);
  await page.keyboard.press("Enter");
}

async function choose(keys, typed, row) {
  await page.keyboard.press(keys);
  await input.fill(typed);
  await find(".quick-input-list .monaco-list-row.focused", row).waitFor();
  await page.keyboard.press("Enter");
}

export const palette = (title) => choose("F1", `>${title}`, title);

export async function open(name) {
  const rows = ".explorer-folders-view .monaco-list-row";
  const closed = find(`${rows}[aria-expanded=false]`, "project"); // as a second folder may leave it
  await persist(async (briefly) => {
    if (await closed.count()) await closed.click(briefly);
    await find(rows, name).dblclick(briefly);
  });
  await find(".tab.active", name).waitFor();
}

export async function goTo(position) {
  await page.keyboard.press("Control+1");
  await choose("Control+G", `:${position}`, "Press 'Enter' to go to line");
  await status(`Ln ${position.replace(":", ", Col ")}`);
}

/** For what VS Code closes by itself, such as a menu when the diagnostics change under it. */
async function persist(attempt) {
  for (let timeout = 4000; ; timeout *= 2) {
    try {
      return await attempt({ timeout });
    } catch (error) {
      if (timeout > scene.patience / 2) throw error;
    }
  }
}

/** In the list of notifications, since a toast goes away by itself. */
export async function notification(text, button) {
  const row = find(".notifications-center.visible .monaco-list-row", text);
  await persist(async (briefly) => {
    await page.keyboard.press("Control+K");
    await page.keyboard.press("Control+Shift+N");
    await row.waitFor(briefly);
  });
  if (button) await row.getByRole("button", { name: button, exact: true }).click();
}

export async function clearToasts() {
  await find(".notifications-center.visible .codicon-notifications-clear-all").click();
  await gone(all(".notifications-center.visible"));
}

/** The menu's titles. */
export function quickFixes(title) {
  const titles = all(".action-widget .monaco-list-row.action .title");
  return persist(async (briefly) => {
    await page.keyboard.press("Escape");
    await page.keyboard.press("Control+Period");
    await titles.filter({ hasText: title }).first().waitFor(briefly);
    return titles.allInnerTexts();
  });
}

/** With the keyboard, since the menu ignores a click that no move of the mouse came before. */
export async function quickFix(title) {
  const titles = await quickFixes(title);
  for (let row = titles.findIndex((each) => each.includes(title)); row > 0; row--) {
    await page.keyboard.press("ArrowDown");
  }
  await page.keyboard.press("Enter");
  return titles;
}

export async function perform(steps) {
  try {
    await page.goto(`${scene.address}?workspace=${encodeURIComponent(scene.workspace)}`);
    for (const step of steps) {
      console.log(new Date().toISOString(), step.name);
      await step();
    }
  } catch (error) {
    const path = `${process.env.HOME}/failure.png`;
    await page.screenshot({ path });
    console.error(`${await page.locator("body").innerText()}\nThe screen is saved as ${path}`);
    throw error;
  } finally {
    await browser.close();
  }
}
