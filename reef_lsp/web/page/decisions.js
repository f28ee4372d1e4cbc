// The forms with which a person acks, renews, approves or takes back.

import { post } from "./api.js";
import { el } from "./dom.js";
import { busy, button, choose, counted, field, toast } from "./widgets.js";

// `seen` names the code on show, and the daemon refuses a decision about any other.
const shown = (findings) => findings.map(({ findingId, seen }) => ({ findingId, seen }));

/** With `old`, renews that ack. `done` is called once the daemon has written it. */
export function ackForm(findings, done, old = null) {
  const reason = el("textarea", { name: "reason", required: true, rows: 2, maxlength: 4000 });
  reason.value = old?.reason ?? "";
  reason.placeholder = "Why is this acceptable here?";
  const usual = old?.scope ?? findings[0].defaultScope;
  const scope = choose(el("select"), [
    ["", usual ? `Default (${usual})` : "Each rule’s default"],
    ["statement", "Statement"],
    ["function", "Function"],
  ]);
  const placeholder = old?.expires ? "as long again" : "never, 90d or a date";
  const expires = el("input", { placeholder, autocomplete: "off" });
  const submit = el("button.primary", old ? "Renew" : "Acknowledge");
  const errors = el("div");
  const send = async () => {
    const { acks } = await post(`api/acks/${old ? "renew" : "ack"}`, {
      findings: shown(findings),
      ackId: old?.ackId,
      reason: reason.value,
      scope: scope.value || null,
      expires: expires.value.trim() || null,
    });
    toast(old ? "Renewed the ack." : `Acked ${counted(acks.length, "finding")}.`);
    await done();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    busy(submit, errors, send);
  };
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  const terms = el("div.bar.terms", field("Scope", scope), field("Expires", expires), submit);
  const form = el("form.stack", { onsubmit, onkeydown }, field("Reason", reason), terms, errors);
  return form;
}

function decision(label, kind, action, body, said, done) {
  const errors = el("div");
  const send = async () => {
    await post(`api/acks/${action}`, body);
    toast(said);
    await done();
  };
  const control = button(label, () => busy(control, errors, send), kind);
  return el("div.stack.decision", control, errors);
}

export function approval(ack, findings, done) {
  const body = { ackId: ack.ackId, findings: shown(findings) };
  return decision("Approve", "primary", "approve", body, "Approved the proposal.", done);
}

export function takingBack(ack, done) {
  const [label, said] =
    ack.state === "proposed"
      ? ["Reject", "Rejected the proposal."]
      : ["Take the ack back", "Took the ack back."];
  return decision(label, "danger", "unack", { ackId: ack.ackId }, said, done);
}
