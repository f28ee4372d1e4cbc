// The page of one run or one fleet.

import { latest, post } from "./api.js";
import { el, fill, refill } from "./dom.js";
import { showPatch, showProof, verdicts } from "./results.js";
import { timeline } from "./timeline.js";
import {
  attempt,
  badge,
  busy,
  button,
  card,
  counted,
  debounced,
  facts,
  notice,
  number,
  sentence,
  when,
} from "./widgets.js";

const DIED = "Its process ended before it did, so it has no verdict and no seal.";

function tokens({ source, model, inputTokens, outputTokens }) {
  const figure = (count) => (count === null ? "not reported" : number(count));
  if (inputTokens === null && outputTokens === null) return source;
  return `${model ?? source}: ${figure(inputTokens)} tokens in, ${figure(outputTokens)} out`;
}

function heading(path, work, onResumed) {
  const errors = el("div");
  const stop = () => busy(cancel, errors, () => post(`${path}/cancel`));
  const cancel = button("Cancel", stop, "danger.last", { "data-key": "cancel" });
  const goOn = () => busy(resume, errors, () => post(`${path}/resume`).then(onResumed));
  const resume = button("Resume", goOn, "primary.last");
  return [
    el(
      "header.bar",
      el("h1", work.task || work.id),
      badge(work.verdict),
      work.cancellable && cancel,
      work.resumable && resume,
    ),
    errors,
    work.verdict === "unfinished" && notice("warn", DIED),
    work.reason && el("p", sentence(work.reason)),
    facts(
      ["Worker", work.worker],
      ["Targets", work.targets > 0 && counted(work.targets, "finding")],
      ["Started", when(work.startedAt)],
      ["Usage", work.usage && tokens(work.usage)],
      ["Folder", el("code", work.folder)],
    ),
  ];
}

/** `partsOf` gives what else there is to show of it. */
export function workView(path, signal, partsOf = () => null) {
  const getWork = latest();
  const top = el("div.card.stack");
  const [parts, criteria, patch, proof] = Array.from({ length: 4 }, () => el("div.stack"));
  let shown = null;

  async function load() {
    const work = await getWork(path);
    if (JSON.stringify(work) === shown && top.querySelector("h1")) return;
    shown = JSON.stringify(work);
    refill(top, heading(path, work, followAgain));
    if (!signal.aborted) document.title = `${work.task || work.id} · Reef`;
    refill(parts, partsOf(work));
    fill(criteria, verdicts(work.criteria));
    if (["queued", "running"].includes(work.verdict)) {
      for (const place of [patch, proof]) fill(place, el("p.dim", "Once it has ended."));
    } else {
      await Promise.all([showPatch(patch, path, work), showProof(proof, path, again)]);
    }
  }

  function again() {
    shown = null;
    refresh();
  }

  /** A timeline ends when its work stops. */
  function followAgain() {
    fill(events, timeline(path, debounced(refresh, 100), signal));
    refresh();
  }

  const refresh = () => attempt(top, load);
  const events = el("div", timeline(path, debounced(refresh, 100), signal));
  const results = el("div.stack", card("Verdicts", criteria), card("Patch", patch));
  const node = el(
    "div.stack",
    el("div.split.even", top, card("Proof", proof)),
    parts,
    el("div.split", card("Timeline", events), results),
  );
  return { node, refresh, polls: true };
}
