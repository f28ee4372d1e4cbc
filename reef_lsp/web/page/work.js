// What the pages of a run and of a fleet have in common.

import { get, post } from "./api.js";
import { el, fill } from "./dom.js";
import { diff } from "./code.js";
import { attempt, badge, busy, button, counted, facts, notice, number } from "./widgets.js";
import { prose, sentence } from "./widgets.js";

export const isGoing = (work) => ["queued", "running"].includes(work.verdict);

export function card(title, ...content) {
  return el("section.card.stack", { "aria-label": title }, el("h2", title), content);
}

export function tokens({ source, model, inputTokens, outputTokens }) {
  const figure = (count) => (count === null ? "not reported" : number(count));
  if (inputTokens === null && outputTokens === null) return source;
  return `${model ?? source}: ${figure(inputTokens)} tokens in, ${figure(outputTokens)} out`;
}

export function heading(path, work, ...pairs) {
  const errors = el("div");
  const cancel = button(
    "Cancel",
    () => busy(cancel, errors, () => post(`${path}/cancel`)),
    "danger.last",
    {
      "data-key": "cancel",
    },
  );
  const died = "Its process ended before it did, so it has no verdict and no seal.";
  return [
    el(
      "header.bar",
      el("h1", work.task || work.id),
      badge(work.verdict),
      work.cancellable && cancel,
    ),
    errors,
    work.verdict === "unfinished" && notice("warn", died),
    work.reason && el("p", sentence(work.reason)),
    facts(...pairs, ["Folder", el("code", work.folder)]),
  ];
}

export function criteriaOf(criteria) {
  if (!criteria?.length) return el("p.dim", "Nothing has been judged.");
  const detail = (it) =>
    (it.problems.length ? it.problems : [it.detail]).map((text) => el("div", prose(text)));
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
        ? diff("Patch", patch.replace(/\r?\n$/, "").split(/\r?\n/))
        : el("p.dim", "There is no patch."),
      cut && notice("info", "This is only its start. The whole patch is in the folder."),
    );
  });
}

/** Worked out from the folder's bytes each time. The verdict above is only what the folder says. */
export function showProof(place, path) {
  return attempt(place, async () => {
    const proof = await get(`${path}/verify`);
    const state = proof.unfinished || proof.needsSecret ? "unverified" : "broken";
    const logs = Object.entries(proof.logs).map(([name, { length, head }]) => [
      name,
      [counted(length, "link"), head && [", head ", el("code", head)]],
    ]);
    const again = button("Verify again", () => showProof(place, path), "quiet.last");
    const hadFocus = place.contains(document.activeElement);
    fill(
      place,
      el("div.bar", badge(proof.ok ? "verified" : state), proof.keyed && badge("keyed"), again),
      proof.problem && notice(state === "broken" ? "bad" : "warn", sentence(proof.problem)),
      facts(...logs, ["Seal", proof.seal && el("code", proof.seal)]),
    );
    if (hadFocus) again.focus();
  });
}
