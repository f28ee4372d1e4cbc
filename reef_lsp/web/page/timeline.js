// The events of a run or a fleet, as they happen. Each opens to show its record.

import { follow } from "./api.js";
import { el } from "./dom.js";

const TONES = new Map([
  ...["allowed", "passed", "accepted"].map((word) => [word, "good"]),
  ...["denied", "failed", "rejected", "conflict"].map((word) => [word, "bad"]),
  ...["unchecked", "unverified", "cancelled", "partial"].map((word) => [word, "warn"]),
  ...["unrouted", "skipped"].map((word) => [word, "warn"]),
]);

function step({ kind, summary, at, content }) {
  const tone = TONES.get(content.decision ?? content.result ?? content.verdict ?? content.state);
  const time = el("time", { datetime: at }, new Date(at).toLocaleTimeString());
  const record = () =>
    el("pre.code", el("code", el("span.line", JSON.stringify(content, null, 2))));
  const ontoggle = ({ target }) => target.children.length === 1 && target.append(record());
  const line = el("summary", time, el("b", kind), " ", summary);
  return el(`li.${tone ?? ""}`, el("details", { ontoggle }, line));
}

export function timeline(path, onEvent, signal) {
  const steps = el("ol.timeline");
  const add = (name, event) => {
    if (name !== "end") steps.append(step(event));
    onEvent();
  };
  follow(`${path}/events`, add, signal);
  return el("div", { role: "log" }, steps);
}
