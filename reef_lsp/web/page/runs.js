// Governed runs, from this page and from the command line.

import { startRun } from "./start.js";
import { workView } from "./work.js";
import { workList } from "./worklist.js";

export function runsView(app, { id, signal }) {
  if (id) return workView(`sessions/${id}`, signal);
  return workList({
    title: "Runs",
    route: "sessions",
    page: "runs",
    start: { label: "Start a run…", action: () => startRun(app) },
    hint: "A run gives a task to a worker, and accepts the result only by checks. Try `reef run`.",
    columns: [
      ["Worker", (run) => run.worker],
      ["#Findings", (run) => run.targets],
      ["#Files changed", (run) => run.files?.length],
    ],
  });
}
