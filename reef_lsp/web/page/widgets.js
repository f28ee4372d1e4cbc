// Small parts that several views share.

import { el, fill, refill } from "./dom.js";

const TONES = {
  good: "fresh fresh_indexed live holding accepted acked allowed passed verified",
  bad: "error failed rejected invalid denied broken unreadable conflict",
  warn: `warn stale lapsed expired expiring untrusted never_run unfinished unverified unknown
    unchecked cancelled skipped partial unrouted`,
  info: "info proposed running queued",
};
const TONE_OF = new Map(
  Object.entries(TONES).flatMap(([tone, words]) => words.split(/\s+/).map((word) => [word, tone])),
);

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function badge(word, label = word.replace("_indexed", "").replaceAll("_", " ")) {
  return el(`span.badge.${TONE_OF.get(word) ?? "plain"}`, label);
}

export function when(at) {
  if (!at) return null;
  const text = new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return el("time", { datetime: at, title: at }, text);
}

/** Reef's messages put commands in backticks. */
export function prose(text) {
  return (text ?? "").split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? el("code", part) : part));
}

export function sentence(text) {
  return prose(text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : "."));
}

export function notice(tone, ...content) {
  return el(`div.notice.${tone}`, { role: tone === "bad" && "alert" }, content);
}

export function problem(error) {
  return notice("bad", el("strong", sentence(error.message)), " ", prose(error.remedy));
}

/** Shows in `place` why `work` failed. A request that a newer one replaced has not failed. */
export async function attempt(place, work) {
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") fill(place, problem(error));
  }
}

/** Runs `work` once at a time. `aria-disabled` keeps the focus, which `disabled` would drop. */
export async function busy(control, place, work) {
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = "true";
  fill(place);
  await attempt(place, work);
  control.ariaDisabled = null;
}

export function button(label, onclick, kind = "", attributes = {}) {
  return el(`button.${kind}`, { type: "button", onclick, ...attributes }, label);
}

/** Ignores the second click of a double click, which may land on what the first has drawn. */
export function once(onclick) {
  return (event) => (event.detail > 1 ? event.preventDefault() : onclick?.(event));
}

export function field(label, control) {
  return el("label.field", el("span", label), control);
}

/** `options` are pairs of a value and its label. */
export function choose(select, options, chosen = "") {
  fill(
    select,
    options.map(([value, label]) => Object.assign(el("option", label), { value })),
  );
  select.value = chosen;
  return select;
}

export function facts(...pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return el(
    "dl.facts",
    given.map(([name, value]) => [el("dt", name), el("dd", value)]),
  );
}

/** A heading that starts with `#` is that of a column of numbers. */
export function table(caption, headings, rows) {
  const kind = (at) => (headings[at].startsWith("#") ? "number" : "");
  const head = headings.map((name, at) => el(`th.${kind(at)}`, name.replace(/^#/, "")));
  const body = rows.map((cells) =>
    el(
      "tr",
      cells.map((cell, at) => el(`td.${kind(at)}`, [cell])),
    ),
  );
  const parts = [el("caption.unseen", caption), el("thead", el("tr", head)), el("tbody", body)];
  return el("div.scroll", el("table", parts));
}

export function card(title, ...content) {
  return el("section.card.stack", { "aria-label": title }, el("h2", title), content);
}

export function empty(title, ...more) {
  return el("div.empty", el("p", el("strong", title)), el("p", more));
}

export function pager(place, { offset, total }, size, go) {
  const step = (label, to) => {
    const isThere = to > -size && to < total && to !== offset;
    const attributes = { "data-key": label, "aria-disabled": !isThere && "true" };
    return button(label, () => isThere && go(Math.max(to, 0)), "quiet", attributes);
  };
  const range = `${number(offset + 1)}–${number(Math.min(offset + size, total))} of `;
  refill(
    place,
    el("span", total ? range + number(total) : "0 found"),
    total > size && [step("Previous", offset - size), step("Next", offset + size)],
  );
}

export function debounced(work, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}

const clearToast = debounced(() => fill(document.getElementById("toast")), 5000);

export function toast(text) {
  fill(document.getElementById("toast"), el("p", text));
  clearToast();
}

/** Opens a modal dialog. `content` is given a function that closes it. */
export function modal(title, content) {
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() });
  const close = () => dialog.close();
  fill(dialog, el("header.bar", el("h2", title)), content(close));
  dialog.append(button("Close", close, "quiet.close"));
  document.body.append(dialog);
  dialog.showModal();
}
