// Fleets, each with its subtasks and their runs.

import { el } from "./dom.js";
import { startFleet } from "./start.js";
import { badge, card, sentence, table } from "./widgets.js";
import { workView } from "./work.js";
import { workList } from "./worklist.js";

function subtasksOf(fleet) {
  const isGoing = ["queued", "running"].includes(fleet.verdict);
  const title = ({ id, task, folder }) =>
    folder ? el("a", { href: `#/fleets/${fleet.id}/${folder}`, "data-key": id }, task) : task;
  const rows = (fleet.subtasks ?? []).map((it) => [
    badge(it.verdict === "waiting" && !isGoing ? "not_started" : it.verdict),
    el("div.subtask", title(it), el("div.dim", it.id)),
    it.worker,
    [...it.dependsOn, ...it.after].map((id) => el("div.dim", id)),
    it.targets,
    it.reason && el("div.subtask", sentence(it.reason)),
  ]);
  const headings = ["Verdict", "Subtask", "Worker", "Waits for", "#Findings", "Why"];
  return rows.length > 0 && card("Subtasks", table("Subtasks", headings, rows));
}

export function fleetsView(app, { id, signal }) {
  if (id) return workView(`fleets/${id}`, signal, subtasksOf);
  const accepted = (fleet) => fleet.subtasks?.filter((it) => it.verdict === "accepted").length;
  return workList({
    title: "Fleets",
    route: "fleets",
    page: "fleets",
    start: { label: "Start a fleet…", action: () => startFleet(app) },
    hint: "A fleet splits the open findings into runs under one ledger. Try `reef fleet`.",
    columns: [
      ["#Subtasks", (fleet) => fleet.subtasks?.length],
      ["#Accepted", accepted],
      ["#Files changed", (fleet) => fleet.files?.length],
    ],
  });
}
