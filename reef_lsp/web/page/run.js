// One governed run: its timeline as it happens, then its patch, verdicts and proof.

import { follow, latest } from "./api.js";
import { append, el, fill, refill } from "./dom.js";
import { attempt, counted, debounced, when } from "./widgets.js";
import { card, criteriaOf, heading, isGoing, showPatch, showProof, tokens } from "./work.js";

const TONES = new Map([
  ...["allowed", "passed", "accepted"].map((word) => [word, "good"]),
  ...["denied", "failed", "rejected"].map((word) => [word, "bad"]),
  ...["unchecked", "unverified", "cancelled"].map((word) => [word, "warn"]),
]);

export function step({ kind, summary, at, content }) {
  const tone = TONES.get(content.decision ?? content.result ?? content.verdict ?? content.state);
  const line = el("summary", el("time", { datetime: at }, new Date(at).toLocaleTimeString()));
  const record = () =>
    el("pre.code", el("code", el("span.line", JSON.stringify(content, null, 2))));
  const ontoggle = ({ target }) => target.children.length === 1 && target.append(record());
  return el(
    `li.${tone ?? ""}`,
    el("details", { ontoggle }, append(line, el("b", kind), " ", summary)),
  );
}

export function runView(path, signal) {
  const getRun = latest();
  const [top, criteria, patch, proof] = ["div.card.stack", "div", "div.stack", "div.stack"].map(
    (name) => el(name),
  );
  const timeline = el("ol.timeline", { "aria-live": "polite" });
  let shown = null;

  async function load() {
    const run = await getRun(path);
    if (JSON.stringify(run) === shown && top.querySelector("h1")) return;
    shown = JSON.stringify(run);
    refill(
      top,
      heading(
        path,
        run,
        ["Worker", run.worker],
        ["Targets", run.targets > 0 && counted(run.targets, "finding")],
        ["Started", when(run.startedAt)],
        ["Usage", run.usage && tokens(run.usage)],
      ),
    );
    fill(criteria, criteriaOf(run.criteria));
    if (!isGoing(run)) return Promise.all([showPatch(patch, path), showProof(proof, path)]);
    for (const place of [patch, proof]) fill(place, el("p.dim", "Once the run has ended."));
  }

  const refresh = () => attempt(top, load);
  const soon = debounced(refresh, 100);
  const onEvent = (name, event) => {
    if (name !== "end") timeline.append(step(event));
    soon();
  };
  follow(`${path}/events`, onEvent, signal);

  const results = el(
    "div.stack",
    card("Verdicts", criteria),
    card("Patch", patch),
    card("Proof", proof),
  );
  return {
    node: el("div.stack", top, el("div.split", card("Timeline", timeline), results)),
    refresh,
  };
}
