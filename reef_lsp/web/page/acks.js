// The ack ledger, with what waits for a person first.

import { get, latest } from "./api.js";
import { watched } from "./code.js";
import { ackForm, approval, takingBack } from "./decisions.js";
import { el, fill, refill } from "./dom.js";
import { searchBox } from "./filters.js";
import { evidenceOf, placeOf, refusalOf, review } from "./finding.js";
import {
  attempt,
  badge,
  button,
  choose,
  empty,
  field,
  modal,
  notice,
  number,
  once,
  pager,
  problem,
  sentence,
  table,
  when,
} from "./widgets.js";

const PAGE = 50;
const RENEWABLE = ["lapsed", "expired", "expiring", "holding"];
const ADVICE = {
  unused: "a current run no longer reports its finding. `reef acks tidy` removes all such acks",
  unchecked: "no current run says whether its finding is still there",
};

/** An ack that fits several findings equally is renewed for the one that the person picks. */
function renewal(ack, findings, done) {
  if (findings.length === 1) return ackForm(findings, done, ack);
  const form = el("div", ackForm([findings[0]], done, ack));
  const names = findings.map((it, at) => [String(at), `${placeOf(it)}:${it.column}`]);
  const onchange = () => {
    const reason = form.querySelector("textarea").value;
    fill(form, ackForm([findings[picked.value]], done, ack));
    form.querySelector("textarea").value = reason;
  };
  const picked = choose(el("select", { onchange }), names, "0");
  return [field("Renew it for", picked), form];
}

function choices(ack, findings, done) {
  const refusal = findings.map(refusalOf).find(Boolean);
  const isClear = findings.length > 0 && !refusal;
  return [
    refusal,
    isClear && RENEWABLE.includes(ack.shownState) && renewal(ack, findings, done),
    isClear && ack.shownState === "proposed" && watched(findings, ack.scope),
    el(
      "div.bar",
      isClear && ack.shownState === "proposed" && !ack.cause && approval(ack, findings, done),
      ack.reason && takingBack(ack, done),
    ),
  ];
}

/** Nothing is renewed or approved from the table: the code comes first. */
async function open(app, ack) {
  const fetched = (ack.findingIds ?? []).map((id) => get(`api/findings/${encodeURIComponent(id)}`));
  const findings = await Promise.all(fetched).catch((error) => error);
  const advice = ADVICE[ack.shownState] ?? (!RENEWABLE.includes(ack.shownState) && ack.cause);
  modal(`${ack.code ?? "Ack"} in ${ack.path}`, (close) => {
    if (findings instanceof Error) return problem(findings);
    const done = async () => {
      close();
      await app.sync();
    };
    return [
      findings.map(evidenceOf),
      ack.reason && review(ack),
      advice && notice("warn", sentence(advice)),
      choices(ack, findings, done),
    ];
  });
}

function row(app, ack) {
  const label = ack.shownState === "holding" ? "Open" : "Review";
  const attributes = { "data-key": ack.ackId, "aria-label": `${label} ${ack.code} in ${ack.path}` };
  return [
    [badge(ack.shownState), ack.cause !== ack.shownState && el("div.dim", ack.cause)],
    [el("code.place", ack.place ?? ack.path), el("div.dim", ack.symbol)],
    [el("b", ack.code), el("div.dim", ack.sourceTool)],
    el("div.reason", ack.reason),
    [
      el("div", { title: ack.by }, ack.by?.replace(/ <[^<>]*@[^<>]*>$/, "")),
      el("div.dim", when(ack.at)),
    ],
    el("time", ack.expires),
    button(`${label}…`, once(() => open(app, ack)), "", attributes),
  ];
}

export function acksView(app, { fields, signal }) {
  const getPage = latest();
  const search = searchBox(fields.q, "Reason, reviewer, path or rule", () => load(0));
  const states = el("div.bar", { role: "group", "aria-label": "State" });
  const [list, pages] = [el("div"), el("div.bar.head.pager", { role: "status" })];
  let [state, offset] = [fields.state ?? "", 0];

  function toggle([name, count]) {
    const pick = () => {
      state = name;
      load(0);
    };
    const attributes = { "aria-pressed": String(name === state), "data-key": name || "all" };
    return button(
      [name || "all", " ", el("span.count", number(count))],
      pick,
      "pill",
      attributes,
    );
  }

  function load(from) {
    return attempt(list, async () => {
      const asked = { state, q: search.value };
      const page = await getPage("api/acks", { ...asked, offset: from, limit: PAGE });
      const counts = new Map(page.byState);
      const all = [...counts.values()].reduce((sum, count) => sum + count, 0);
      const headings = ["State", "Where", "Rule", "Reason", "By", "Expires", "Action"];
      if (state && !counts.has(state)) counts.set(state, 0);
      if (!signal.aborted) app.remember(asked);
      offset = page.offset;
      refill(states, [["", all], ...counts].map(toggle));
      pager(pages, page, PAGE, load);
      refill(
        list,
        page.total
          ? table(
              "Acks",
              headings,
              page.acks.map((ack) => row(app, ack)),
            )
          : empty("No acks here", "Baseline entries are counted apart, under Findings."),
      );
    });
  }

  const filters = el("div.bar.filters", { role: "search" }, field("Search", search), states);
  return {
    node: el("div.stack", el("h1.unseen", "Acks"), filters, el("div.card.listing", pages, list)),
    refresh: () => load(offset),
  };
}
