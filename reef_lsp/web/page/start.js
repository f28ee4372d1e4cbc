// Starting a run or a fleet. The page can choose among workers, and cannot name a command.

import { post } from "./api.js";
import { el } from "./dom.js";
import { busy, choose, counted, field, modal, notice, prose } from "./widgets.js";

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

  modal(title, (close) => {
    const send = async () => {
      const { id } = await post(route, {
        task: task.value,
        findings: findings.map((finding) => finding.findingId),
        codes: codes.value.split(/[\s,]+/).filter(Boolean),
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
      el("div.bar.terms", field("Worker", worker), submit),
      errors,
    );
  });
}

export const startRun = (app, findings = []) => start("runs", app, findings);
export const startFleet = (app) => start("fleets", app, []);
