// One finding: its code, how fresh it is, and what a person has said about it.

import { diff, excerpt, watched } from "./code.js";
import { ackForm, approval, takingBack } from "./decisions.js";
import { el } from "./dom.js";
import { startRun } from "./start.js";
import { badge, button, facts, notice, prose, sentence, when } from "./widgets.js";

const FRESHNESS = {
  stale: "An input has changed since this was reported, and nothing has run again.",
  unknown: "It was imported, and nothing ties it to this version of the file.",
  contradicted: "A newer run no longer reports it.",
  historical: "Its file or its source is gone, or is no longer checked.",
};

export function placeOf({ subjectKind, subjectId, line }) {
  return subjectKind === "project" ? "(project)" : subjectId + (line ? `:${line}` : "");
}

export function statusOf({ ack, status, lapsedAck, proposal, freshness }) {
  const kind = ack && (ack.kind === "baseline" ? "baselined" : "acked");
  return [
    status !== "open" && status !== freshness && badge(kind ?? status),
    lapsedAck && badge(lapsedAck.cause === "expired" ? "expired" : "lapsed"),
    proposal && badge("proposed"),
    badge(freshness),
  ];
}

function rule({ code, url }) {
  // A log can give any address, and only a web page's is safe to follow.
  const attributes = { href: url, target: "_blank", rel: "noreferrer noopener" };
  return /^https?:\/\//i.test(url ?? "") ? el("a", attributes, code) : code;
}

export function review(ack) {
  const terms = [
    ack.by,
    when(ack.at),
    `scope ${ack.scope}`,
    ack.expires && `until ${ack.expires}`,
    ack.proposedBy && `proposed by ${ack.proposedBy}`,
    ack.signed && "signed",
  ].filter(Boolean);
  return el(
    "blockquote",
    el("p", ack.reason),
    el(
      "p.dim.dotted",
      terms.map((it) => el("span", it)),
    ),
  );
}

/** Everything that a reviewer needs to see before deciding. */
export function evidenceOf(finding) {
  const { lapsedAck, freshness } = finding;
  return [
    el("div.bar", badge(finding.severity), el("code.place", placeOf(finding)), statusOf(finding)),
    el("p.message", finding.message),
    FRESHNESS[freshness] && notice("warn", FRESHNESS[freshness]),
    excerpt(finding),
    lapsedAck &&
      notice(
        "warn",
        el("strong", `An earlier ack no longer holds: ${lapsedAck.cause}.`),
        lapsedAck.changes.map((it) => el("div", prose(it.text))),
      ),
    finding.change.length > 0 && diff("The change since the review", finding.change),
  ];
}

export function refusalOf({ refusal }) {
  return refusal && notice("info", sentence(refusal.error), " ", prose(refusal.remedy));
}

function proposed(finding, done) {
  const { proposal } = finding;
  return el(
    "section.stack",
    { "aria-label": "Proposal" },
    el("p", el("strong", "An ack is proposed. It hides nothing until you approve it.")),
    review(proposal),
    proposal.cause ? notice("warn", sentence(proposal.cause)) : watched([finding], proposal.scope),
    el(
      "div.bar",
      !proposal.cause && !finding.refusal && approval(proposal, [finding], done),
      takingBack(proposal, done),
    ),
  );
}

export function findingDetail(app, finding, done) {
  const { ack, lapsedAck } = finding;
  const isReviewed = ack && ack.kind !== "baseline";
  const renewable = lapsedAck?.kind === "review" ? lapsedAck : null;
  const fix = finding.fixes.find((it) => it.safe) ?? finding.fixes[0];
  const related = finding.related.map((it) => el("div", el("code", placeOf(it)), " ", it.message));
  return [
    el(
      "header.bar",
      el("h2", rule(finding), " ", el("span.dim", finding.sourceTool)),
      !ack && !finding.refusal && button("Start a run…", () => startRun(app, [finding]), "last"),
    ),
    evidenceOf(finding),
    (ack || lapsedAck) && review(ack ?? lapsedAck),
    ack?.kind === "review" && takingBack(ack, done),
    finding.proposal && proposed(finding, done),
    !isReviewed && (refusalOf(finding) ?? ackForm([finding], done, renewable)),
    facts(
      ["In", finding.symbol && el("code", finding.symbol)],
      ["Fix", fix && [fix.title, fix.safe ? " (safe)" : " (not safe)"]],
      ["Related", related.length > 0 && related],
      ["First seen", when(finding.createdAt)],
      ["Last seen", when(finding.lastSeenAt)],
      ["Id", el("code", finding.findingId)],
    ),
  ];
}
