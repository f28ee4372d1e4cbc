// The findings' filters.

import { el } from "./dom.js";
import { choose, debounced, field, number } from "./widgets.js";

const STATUSES = [
  ["", "Open"],
  ["stale", "Stale"],
  ["lapsed", "Ack lapsed"],
  ["acked", "Acked"],
  ["baselined", "Baselined"],
  ["resolved", "Resolved"],
  ["all", "All"],
];
const SEVERITIES = [["", "Any"], ...["error", "warn", "info"].map((name) => [name, name])];

export function searchBox(value, placeholder, onChange) {
  const oninput = debounced(onChange, 120);
  return el("input", { type: "search", value, placeholder, oninput, "aria-keyshortcuts": "/" });
}

export function findingFilters(given, onChange) {
  const select = (options, chosen) => choose(el("select", { onchange: onChange }), options, chosen);
  const only = (name = "") => select([[name, name || "Any"]], name);
  const controls = {
    q: searchBox(given.q, "Path, message, code or reason", onChange),
    status: select(STATUSES, given.status),
    severity: select(SEVERITIES, given.severity),
    source: only(given.source),
    code: only(given.code),
    folder: only(given.folder),
  };
  const offered = new Map();

  function offer(control, tally) {
    const chosen = control.value;
    const counts = new Map([...(chosen ? [[chosen, 0]] : []), ...tally]);
    const options = [...counts].map(([name, count]) => [name, `${name} (${number(count)})`]);
    // Refilling closes a list that the reader has open.
    if (offered.get(control) !== String(options))
      choose(control, [["", "Any"], ...options], chosen);
    offered.set(control, String(options));
  }

  return {
    node: el(
      "div.bar.filters",
      { role: "search" },
      field("Search", controls.q),
      field("Status", controls.status),
      field("Severity", controls.severity),
      field("Source", controls.source),
      field("Rule", controls.code),
      field("Folder", controls.folder),
    ),
    values: () => Object.fromEntries(Object.entries(controls).map(([k, it]) => [k, it.value])),
    update({ bySource, byCode, byFolder }) {
      offer(controls.source, bySource);
      offer(controls.code, byCode);
      offer(controls.folder, byFolder);
    },
  };
}
