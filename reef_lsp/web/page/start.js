// Starting a run or a fleet. The page can choose among workers, and cannot name a command.

import { post } from "./api.js";
import { el, fill } from "./dom.js";
import { attempt, busy, choose, counted, debounced, field, modal, notice, prose } from "./widgets.js";

const KINDS = {
  runs: { title: "Start a run", route: "sessions", usual: "autofix", placeholder: "F401, I001" },
  fleets: {
    title: "Start a fleet",
    route: "fleets",
    usual: "The settings’ choice",
    placeholder: "All",
  },
};
const UNTRUSTED = "The settings’ workers need `reef trust`, typed in a terminal.";

/** Why the work may not be accepted, whatever the worker does. */
function warnings({ targets, withoutFix, imported, untrusted }, mayOnlyAutofix) {
  const of = (count) => `${count} of ${counted(targets, "finding")}`;
  return [
    untrusted.length > 0 &&
      `Not trusted, so not run: ${untrusted.join(", ")}. A patch cannot be checked without them. ` +
        "Type `reef trust` in a terminal.",
    imported > 0 && `${of(imported)} came from a log, so no fix of them can be confirmed.`,
    mayOnlyAutofix &&
      withoutFix > imported &&
      `No safe fix is known for ${of(withoutFix - imported)}, so autofix cannot resolve them.`,
  ].map((text) => text && notice("warn", prose(text)));
}

function start(name, app, findings) {
  const { title, route, usual, placeholder } = KINDS[name];
  const { trusted, workers } = app.overview ?? { trusted: false, workers: [] };
  const rules = [...new Set(findings.map((finding) => finding.code))].join(", ");
  const task = el("input", { required: true, value: `Fix ${rules || "the open findings"}` });
  const codes = el("input", { placeholder, required: name === "runs" });
  const names = ["autofix", ...(trusted ? workers : [])];
  const worker = choose(el("select"), [
    ["", usual],
    ...names.filter((it) => it !== usual).map((it) => [it, it]),
  ]);
  const [submit, errors] = [el("button.primary", "Start"), el("div")];
  const outlook = el("div.stack", { role: "status" });
  const targets = () => ({
    findings: findings.map((finding) => finding.findingId),
    codes: codes.value.split(/[\s,]+/).filter(Boolean),
  });
  let asked = 0;
  const warn = () =>
    attempt(outlook, async () => {
      const [turn, answer] = [++asked, await post("api/start", targets())];
      const hasNone = name === "runs" && !findings.length && !codes.value.trim();
      const chosen = worker.value || (name === "fleets" && app.overview?.fleetWorker) || "autofix";
      const counts = hasNone ? { ...answer, withoutFix: 0, imported: 0 } : answer;
      if (turn === asked) fill(outlook, warnings(counts, chosen === "autofix"));
    });
  codes.oninput = debounced(warn, 200);
  worker.onchange = warn;
  warn();

  modal(title, (close) => {
    const send = async () => {
      const { id } = await post(route, {
        task: task.value,
        ...targets(),
        worker: worker.value || null,
      });
      close();
      location.hash = `#/${name}/${encodeURIComponent(id)}`;
    };
    const onsubmit = (event) => {
      event.preventDefault();
      busy(submit, errors, send);
    };
    return el(
      "form.stack",
      { onsubmit },
      el("p.dim", "The work is done in a copy of the tree, and your files stay as they are."),
      field("Task", task),
      findings.length
        ? el("p", `For ${counted(findings.length, "finding")}.`)
        : field("Rules", codes),
      !trusted && workers.length > 0 && notice("info", prose(UNTRUSTED)),
      outlook,
      el("div.bar.terms", field("Worker", worker), submit),
      errors,
    );
  });
}

export const startRun = (app, findings = []) => start("runs", app, findings);
export const startFleet = (app) => start("fleets", app, []);
