// What a run or a fleet came to: its verdicts, its patch and its proof.

import { download, get, post } from "./api.js";
import { diff } from "./code.js";
import { el, fill, refill } from "./dom.js";
import { attempt, badge, busy, button, counted, facts, notice, once, sentence } from "./widgets.js";

export function verdicts(criteria) {
  if (!criteria?.length) return el("p.dim", "Nothing has been judged.");
  const detail = (it) =>
    (it.problems.length ? it.problems : [it.detail]).map((text) => el("div", text));
  return el(
    "dl.criteria",
    criteria.map((it) => [el("dt", badge(it.result)), el("dd", el("b", it.name), detail(it))]),
  );
}

function delivery(path, work) {
  const said = el("div");
  const act = (label, kind, action) => {
    const control = button(label, once(() => busy(control, said, action)), kind);
    return control;
  };
  const apply = async () => {
    const { applied } = await post(`${path}/apply`);
    fill(said, notice("good", `Applied it to ${counted(applied.length, "file")}.`));
  };
  // A run in a fleet may build on another, so only the fleet's patch is applied.
  const mayApply = work.applicable && !path.includes("/runs/");
  return [
    el(
      "div.bar",
      mayApply && act("Apply", "primary", apply),
      act("Download", "", () => download(`${path}/patch.diff`, `${work.id}.diff`)),
      mayApply && el("span.dim", "or run ", el("code.command", `reef apply ${work.id}`)),
    ),
    said,
  ];
}

export function showPatch(place, path, work) {
  return attempt(place, async () => {
    const { patch, cut } = await get(`${path}/patch`);
    fill(
      place,
      patch
        ? [delivery(path, work), diff("The changes", patch.replace(/\n$/, "").split("\n"))]
        : el("p.dim", "There is no patch."),
      cut && notice("info", "This is only its start. Download the whole patch."),
    );
  });
}

export function showProof(place, path, again) {
  return attempt(place, async () => {
    const proof = await get(`${path}/verify`);
    const state = proof.unfinished || proof.needsSecret ? "unverified" : "broken";
    const logs = Object.entries(proof.logs).map(([name, { length, head }]) => [
      name,
      [counted(length, "link"), head && [", head ", el("code", head)]],
    ]);
    refill(
      place,
      el(
        "div.bar",
        badge(proof.ok ? "verified" : state),
        proof.keyed && badge("keyed"),
        button("Verify again", again, "quiet.last", { "data-key": "verify" }),
      ),
      proof.problem && notice(state === "broken" ? "bad" : "warn", sentence(proof.problem)),
      facts(...logs, ["Seal", proof.seal && el("code", proof.seal)]),
    );
  });
}
