// The findings that are ticked, as they were when they were ticked.

import { get } from "./api.js";
import { ackForm } from "./decisions.js";
import { el, refill } from "./dom.js";
import { placeOf } from "./finding.js";
import { startRun } from "./start.js";
import { button, counted, modal, once } from "./widgets.js";

const WATCHED = 20; // findings whose watched lines are listed

export function findingSelection(app, onCleared) {
  const chosen = new Map();
  const node = el("div.bar.selection");

  function clear() {
    chosen.clear();
    show();
    onCleared();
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
    refill(
      node,
      chosen.size > 0 && [
        el("strong", `${chosen.size} selected`),
        button("Ack…", once(ack)),
        button("Start a run…", () => startRun(app, [...chosen.values()])),
        button("Clear", clear, "quiet"),
      ],
    );
  }

  function tick(finding) {
    const onchange = ({ target }) => {
      if (target.checked) chosen.set(finding.findingId, finding);
      else chosen.delete(finding.findingId);
      show();
    };
    return el("input", {
      type: "checkbox",
      onchange,
      tabindex: -1, // `x` ticks the focused row, so that the list is one stop for Tab
      checked: chosen.has(finding.findingId),
      disabled: Boolean(finding.refusal),
      "aria-label": `Select ${finding.code} at ${placeOf(finding)}`,
    });
  }

  return { node, tick };
}
