// Open, acked and baselined findings over time.

import { latest } from "./api.js";
import { el, fill, refill } from "./dom.js";
import { plot, SERIES } from "./plot.js";
import { attempt, empty, number, table, when } from "./widgets.js";

const ORIGIN = `Rebuilt from when each finding appeared and was resolved, and when each ack was made
  and taken back. It starts with the first run on this machine.`;

export function trendView() {
  const getTrend = latest();
  const content = el("div.stack");
  const reading = el("div.bar.tiles", { role: "status" });

  function read(point) {
    const tile = (name) =>
      el(`div.tile.${name}`, el("b", number(point[name])), " ", el("span", name));
    fill(reading, SERIES.map(tile), el("span.dim.last", when(point.at)));
  }

  async function load() {
    const { points, now } = await getTrend("api/trend");
    if (!points.length)
      return fill(content, empty("Nothing to plot", "No source has reported yet."));
    const rows = points.map((it) => [when(it.at), ...SERIES.map((name) => number(it[name]))]);
    refill(
      content,
      reading,
      plot(points, now, read),
      el("p.dim", ORIGIN),
      el(
        "details",
        { open: content.querySelector("details")?.open },
        el("summary", { "data-key": "table" }, "As a table"),
        table("Findings over time", ["From", "#Open", "#Acked", "#Baselined"], rows.reverse()),
      ),
    );
  }

  return {
    node: el("div.card.stack", el("h1", "Findings over time"), content),
    refresh: () => attempt(content, load),
  };
}
