// What workers and analyzers have used, by source.

import { latest } from "./api.js";
import { el, fill } from "./dom.js";
import { attempt, card, counted, notice, number, table, when } from "./widgets.js";

const figure = (count) => (count === null ? el("span.dim", "not reported") : number(count));

function workers(usage) {
  const rows = usage.map((it) => [
    it.worker,
    it.source,
    it.models.join(", "),
    number(it.runs),
    figure(it.inputTokens),
    figure(it.outputTokens),
  ]);
  const headings = ["Worker", "Reported by", "Models", "#Runs", "#Tokens in", "#Tokens out"];
  return rows.length ? table("Usage by worker", headings, rows) : el("p", "No worker has run yet.");
}

function analyzers(sources) {
  const rows = sources.map((it) => [
    it.name,
    ...[it.runs, it.failed, it.files].map(number),
    when(it.lastRunAt),
  ]);
  const headings = ["Source", "#Runs", "#Failed", "#Files read", "Last run"];
  return rows.length
    ? table("Runs by source", headings, rows)
    : el("p", "No analyzer has run yet.");
}

export function usageView() {
  const getUsage = latest();
  const content = el("div.stack");

  async function load() {
    const answer = await getUsage("usage");
    const left = `This leaves out ${counted(answer.unreadable, "run")} that cannot be read.`;
    fill(
      content,
      card(
        "Workers",
        el("p.dim", "Only what a provider reported. Nothing is estimated."),
        answer.unreadable > 0 && notice("warn", left),
        workers(answer.workers),
      ),
      card("Analyzers and imports", analyzers(answer.analyzers)),
    );
  }

  return {
    node: el("div.stack", el("h1", "Usage"), content),
    refresh: () => attempt(content, load),
  };
}
