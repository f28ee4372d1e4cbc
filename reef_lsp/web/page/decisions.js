// The forms with which a person acks, renews, approves or takes back.

import { post } from "./api.js";
import { watched } from "./code.js";
import { el, fill } from "./dom.js";
import { busy, button, choose, counted, field, notice, once, sentence, toast } from "./widgets.js";

const SAID = {
  acked: (count) => `Acked ${counted(count, "finding")}.`,
  renewed: (count) => (count === 1 ? "Renewed the ack." : `Renewed ${count} acks.`),
  approved: () => "Approved the proposal.",
  kept: (count) => `Left ${counted(count, "finding")} as already acked.`,
  replaced: (count) => `Replaced ${counted(count, "earlier ack")}.`,
  "taken back": (count) => (count === 1 ? "Took the ack back." : `Took ${count} acks back.`),
  rejected: () => "Rejected the proposal.",
};

/** Reasons that were typed and not yet taken, by finding id, for when its form is opened again. */
export const drafts = new Map();

// `seen` names the code on show, and the daemon refuses a decision about any other.
const shown = (findings) =>
  findings.map(({ findingId, seen, name }) => ({ findingId, seen, name }));

function summary({ acks, warnings }) {
  return Object.entries(SAID)
    .map(([effect, say]) => [acks.filter((ack) => ack.effect === effect).length, say])
    .flatMap(([count, say]) => (count ? [say(count)] : []))
    .concat(warnings)
    .join(" ");
}

/** Sends a decision. A question or an error goes to `place`, and leaves the form as it is. */
function decide(control, place, action, body, done) {
  return busy(control, place, async () => {
    try {
      toast(summary(await post(`api/acks/${action}`, body)));
    } catch (error) {
      if (!error.ask) throw error;
      const agree = () => decide(control, place, action, { ...body, consent: true }, done);
      const cancel = button("Cancel", () => fill(place));
      const answers = el("div.bar", button(error.ask, once(agree), "danger"), cancel);
      return fill(place, notice("warn", el("p", sentence(error.message)), answers));
    }
    await done();
  });
}

/** With `old`, renews that ack. `done` is called once the daemon has written it. */
export function ackForm(findings, done, old = null) {
  const reason = el("textarea", { name: "reason", required: true, rows: 2, maxlength: 4000 });
  const key = findings.length === 1 ? findings[0].findingId : "several";
  reason.value = drafts.get(key) ?? old?.reason ?? "";
  reason.oninput = () => drafts.set(key, reason.value);
  reason.placeholder = "Why is this acceptable here?";
  const only = findings.length === 1 ? findings[0] : {};
  const usual = old?.scope ?? only.defaultScope;
  const watches = el("div", watched(findings, usual));
  const onchange = () => fill(watches, watched(findings, scope.value || usual));
  const scope = choose(el("select", { onchange }), [
    ["", usual ? `Default (${usual})` : "Each rule’s default"],
    ["statement", "Statement"],
    ["flow", "Flow"],
    ["function", "Function"],
  ]);
  const placeholder = old?.expires ? "as long again" : (only.keptExpiry ?? "never, 90d or a date");
  const expires = el("input", { placeholder, autocomplete: "off" });
  const submit = el("button.primary", { onclick: once() }, old ? "Renew" : "Acknowledge");
  const errors = el("div");
  const onsubmit = (event) => {
    event.preventDefault();
    const body = {
      findings: shown(findings),
      ackId: old?.ackId,
      reason: reason.value,
      scope: scope.value || null,
      expires: expires.value.trim() || null,
    };
    decide(submit, errors, old ? "renew" : "ack", body, () => {
      drafts.delete(key);
      return done();
    });
  };
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  const terms = el("div.bar.terms", field("Scope", scope), field("Expires", expires), submit);
  const parts = [field("Reason", reason), terms, errors, watches];
  const form = el("form.stack", { onsubmit, onkeydown }, parts);
  return form;
}

function decision(label, kind, action, body, done) {
  const errors = el("div");
  const send = () => decide(control, errors, action, body, done);
  const control = button(label, once(send), kind);
  return el("div.stack.decision", control, errors);
}

export function approval(ack, findings, done) {
  const body = { ackId: ack.ackId, findings: shown(findings) };
  return decision("Approve", "primary", "approve", body, done);
}

export function takingBack(ack, done) {
  const label = ack.state === "proposed" ? "Reject" : "Take the ack back";
  return decision(label, "danger", "unack", { ackId: ack.ackId }, done);
}
