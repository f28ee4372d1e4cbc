// What a run or a fleet came to: its verdicts, its patch and its proof.

import { get } from "./api.js";
import { diff } from "./code.js";
import { el, fill, refill } from "./dom.js";
import { attempt, badge, button, counted, facts, notice, sentence } from "./widgets.js";

export function verdicts(criteria) {
  if (!criteria?.length) return el("p.dim", "Nothing has been judged.");
  const detail = (it) =>
    (it.problems.length ? it.problems : [it.detail]).map((text) => el("div", text));
  return el(
    "dl.criteria",
    criteria.map((it) => [el("dt", badge(it.result)), el("dd", el("b", it.name), detail(it))]),
  );
}

export function showPatch(place, path) {
  return attempt(place, async () => {
    const { patch, cut } = await get(`${path}/patch`);
    fill(
      place,
      patch
        ? diff("The changes", patch.replace(/\r?\n$/, "").split(/\r?\n/))
        : el("p.dim", "There is no patch."),
      cut && notice("info", "This is only its start. The whole patch is in the folder."),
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
