// A list of runs or of fleets, newest first.

import { latest } from "./api.js";
import { el, refill } from "./dom.js";
import { attempt, badge, button, empty, pager, prose, table, when } from "./widgets.js";

const PAGE = 50;

/** `columns` are pairs of a heading and a function of one item. */
export function workList({ title, route, page, start, hint, columns }) {
  const getPage = latest();
  const [list, pages] = [el("div"), el("div.bar.head.pager")];
  const headings = ["Verdict", "Task", ...columns.map(([name]) => name), "Started"];
  let [offset, shown] = [0, null];

  const row = (work) => [
    badge(work.verdict),
    el(
      "a",
      { href: `#/${page}/${encodeURIComponent(work.id)}`, "data-key": work.id },
      work.task || work.id,
    ),
    ...columns.map(([, cell]) => cell(work)),
    when(work.startedAt),
  ];

  function load(from) {
    return attempt(list, async () => {
      const { [route]: items, total } = await getPage(route, { cursor: from, limit: PAGE });
      if (JSON.stringify([items, total]) === shown && list.querySelector("table")) return;
      [offset, shown] = [from, JSON.stringify([items, total])];
      pager(pages, { offset, total }, PAGE, load);
      refill(list, total ? table(title, headings, items.map(row)) : empty("None yet", prose(hint)));
    });
  }

  const top = el("header.bar", el("h1", title), button(start.label, start.action, "last"));
  return {
    node: el("div.stack", top, el("div.card.listing", pages, list)),
    refresh: () => load(offset),
    polls: true,
  };
}
