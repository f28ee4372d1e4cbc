// The list of findings, beside the one that is open.

import { latest } from "./api.js";
import { drafts } from "./decisions.js";
import { el, fill, refill } from "./dom.js";
import { findingFilters } from "./filters.js";
import { findingDetail, placeOf, statusOf } from "./finding.js";
import { findingSelection } from "./selection.js";
import { attempt, button, empty, notice, pager, prose } from "./widgets.js";

const PAGE = 50;
const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, Home: -PAGE, End: PAGE };
const KEYS = "`↓` `↑` move · `a` ack · `x` select, with `Shift` a range · `/` search · `Esc` back to the list";

export function findingsView(app, { fields, signal }) {
  const [getPage, getFinding] = [latest(), latest()];
  const filters = findingFilters(fields, () => load(0, true));
  const selection = findingSelection(app, filters.values);
  const [list, pages] = [el("div.list", { onkeydown }), el("div.bar.pager", { role: "status" })];
  const changed = el("div");
  const detail = el("section.card.stack.detail", { "aria-label": "The open finding", onkeydown });
  const rows = () => [...list.querySelectorAll(".row")];
  const currentRow = () => list.querySelector("[aria-current]");
  let offset = Number(fields.offset) || 0;
  let current = fields.id;
  let shown = null;
  let opening = null;

  function row(finding, box) {
    const { findingId, severity } = finding;
    const content = [
      el("span.bar", el("code.place", placeOf(finding)), el("span.bar.last", statusOf(finding))),
      el(
        "span.what",
        el(`b.${severity}`, finding.code),
        el("span.unseen", ` ${severity}`),
        " ",
        finding.message,
      ),
    ];
    const open = button(content, () => choose(findingId), "row", { "data-key": findingId });
    return el("li", box, open);
  }

  function nothing() {
    if (Object.values(filters.values()).some(Boolean)) return empty("No finding fits the filters");
    if (["pass", "fail"].includes(app.overview?.verdict)) return empty("Nothing is open", "Every source is current.");
    const why = "That does not make it clean: the sources above say what has not been checked.";
    return empty("No open finding is known", why);
  }

  function load(from, typing = false) {
    return attempt(list, async () => {
      const asked = { ...filters.values(), offset: from, limit: PAGE, typing };
      const page = await getPage("api/findings", asked);
      const ids = page.findings.map((finding) => finding.findingId);
      const at = from === offset && !typing ? Math.max(rows().indexOf(currentRow()), 0) : 0;
      const hadFocus = list.contains(document.activeElement);
      const isLinked = current && !shown && !typing;
      if (page.offset !== offset || typing) list.scrollTop = 0;
      offset = page.offset;
      filters.update(page);
      pager(pages, page, PAGE, load);
      const boxes = selection.update(page);
      const items = page.findings.map((finding) => row(finding, boxes.get(finding.findingId)));
      refill(list, ids.length ? el("ul", { "aria-label": "Findings" }, items) : nothing());
      // What is being written about a finding is not thrown away because the list has moved on.
      const stays = ids.includes(current) || isLinked || (!typing && isBeingWritten());
      const opened = choose(stays ? current : (ids[at] ?? ids.at(-1)), !typing);
      if (hadFocus) currentRow()?.focus();
      await opened;
    });
  }

  function isBeingWritten() {
    return Boolean(shown && drafts.get(shown.findingId));
  }

  function choose(id, again = false) {
    current = id;
    for (const it of rows()) {
      it.ariaCurrent = it.dataset.key === id ? "true" : null;
      it.tabIndex = -1;
    }
    (currentRow() ?? rows()[0])?.setAttribute("tabindex", 0);
    if (!signal.aborted) app.remember({ ...filters.values(), offset, id });
    detail.hidden = !id;
    if (id && (again || id !== opening?.id)) opening = { id, done: attempt(detail, show) };
    return opening?.done;
  }

  async function show() {
    const finding = await getFinding(`api/findings/${encodeURIComponent(current)}`);
    const isSame = shown?.findingId === finding.findingId && detail.contains(changed);
    const text = (it) => JSON.stringify({ ...it, lastSeenAt: null });
    if (isSame && text(shown) === text(finding)) return;
    if (!(isSame && isBeingWritten())) return draw(finding);
    if (shown.seen === finding.seen) return;
    const again = button("Show it", () => draw(finding));
    fill(changed, notice("warn", "The code has changed since you opened this. ", again));
  }

  function draw(finding) {
    const hadFocus = detail.contains(document.activeElement);
    shown = finding;
    fill(detail, fill(changed), findingDetail(app, finding, decided));
    if (hadFocus) currentRow()?.focus();
  }

  async function decided() {
    detail.querySelector("form")?.reset();
    currentRow()?.focus();
    await app.sync();
  }

  async function onkeydown(event) {
    if (event.key === "Escape") currentRow()?.focus();
    if (!list.contains(event.target) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key.toLowerCase() === "x" && currentRow()) selection.toggle(current, event.shiftKey);
    if (event.key === "a") {
      event.preventDefault();
      await opening?.done;
      detail.querySelector("textarea")?.focus();
    }
    if (Object.hasOwn(STEPS, event.key)) {
      event.preventDefault();
      const to = rows().indexOf(currentRow()) + STEPS[event.key];
      const next = rows()[Math.min(Math.max(to, 0), rows().length - 1)];
      next?.focus();
      choose(next?.dataset.key);
    }
  }

  const left = el(
    "section.card.listing",
    { "aria-label": "The list of findings" },
    el("div.bar.head", selection.all, pages, selection.node),
    list,
    el("p.dim.keys", prose(KEYS)),
  );
  return {
    node: el(
      "div.stack",
      el("h1.unseen", "Findings"),
      filters.node,
      el("div.split.review", left, detail),
    ),
    refresh: () => load(offset),
  };
}
