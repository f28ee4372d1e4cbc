// The findings that are ticked, as they were when they were ticked.

import { get } from "./api.js";
import { ackForm } from "./decisions.js";
import { el, refill } from "./dom.js";
import { placeOf } from "./finding.js";
import { startRun } from "./start.js";
import { attempt, button, counted, modal, once } from "./widgets.js";

const WATCHED = 20; // findings whose watched lines are listed
const MOST = 500; // that "select all" takes

// Outside the view, so that it is still there after a look at another.
const chosen = new Map();

/** `filters` gives the values of those in force. */
export function findingSelection(app, filters) {
  const node = el("div.bar.selection");
  const all = el("input", { type: "checkbox", "aria-label": "Select all on this page" });
  all.onchange = () => set(page.findings, all.checked);
  let page = { findings: [], total: 0 };
  let boxes = new Map();
  let last = null;

  function set(findings, isChosen) {
    for (const finding of findings.filter((it) => !it.refusal)) {
      if (isChosen) chosen.set(finding.findingId, finding);
      else chosen.delete(finding.findingId);
    }
    show();
  }

  function clear() {
    chosen.clear();
    show();
  }

  async function selectAll() {
    set((await get("api/findings", { ...filters(), limit: MOST })).findings, true);
  }

  /** With the lines that its ack would watch, unless it is no longer what was ticked. */
  async function withWatches(finding, at) {
    if (at >= WATCHED) return finding;
    const path = `api/findings/${encodeURIComponent(finding.findingId)}`;
    const detail = await get(path).catch(() => null);
    return detail?.seen.startsWith(finding.seen) ? detail : finding;
  }

  async function ack() {
    const findings = await Promise.all([...chosen.values()].map(withWatches));
    const rows = findings.map((it) =>
      el("li", el("code.place", `${placeOf(it)} ${it.code}`), el("code.snippet", it.snippet)),
    );
    modal(`Ack ${counted(findings.length, "finding")}`, (close) => [
      el("ul.chosen", rows),
      ackForm(findings, () => {
        close();
        clear();
        return app.sync();
      }),
    ]);
  }

  function show() {
    for (const [id, box] of boxes) box.checked = chosen.has(id);
    const open = [...boxes.values()].filter((box) => !box.disabled);
    all.checked = open.length > 0 && open.every((box) => box.checked);
    all.indeterminate = !all.checked && open.some((box) => box.checked);
    const most = page.total > MOST ? `Select the first ${MOST}` : `Select all ${page.total}`;
    const hasMore = all.checked && page.total > boxes.size && chosen.size < Math.min(page.total, MOST);
    refill(
      node,
      chosen.size > 0 && [
        el("strong", `${chosen.size} selected`),
        hasMore && button(most, () => attempt(node, selectAll), "quiet"),
        button("Ack…", once(ack)),
        button("Start a run…", () => startRun(app, [...chosen.values()])),
        button("Clear", clear, "quiet"),
      ],
    );
  }

  /** With Shift, all from the one that was ticked last. */
  function toggle(id, isRange) {
    const ids = [...boxes.keys()];
    const ends = [ids.indexOf(id), ids.indexOf(isRange && boxes.has(last) ? last : id)];
    last = id;
    set(page.findings.slice(Math.min(...ends), Math.max(...ends) + 1), !chosen.has(id));
  }

  function box(finding) {
    return el("input", {
      type: "checkbox",
      onclick: (event) => toggle(finding.findingId, event.shiftKey),
      tabindex: -1, // `x` ticks the focused row, so that the list is one stop for Tab
      disabled: Boolean(finding.refusal),
      "aria-label": `Select ${finding.code} at ${placeOf(finding)}`,
    });
  }

  /** Returns the page's tick boxes, by finding id. */
  function update(next) {
    page = next;
    boxes = new Map(page.findings.map((finding) => [finding.findingId, box(finding)]));
    show();
    return boxes;
  }

  return { node, all, update, toggle };
}
