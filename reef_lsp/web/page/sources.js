// How current the results are. It stands above every view, so that none looks clean unchecked.

import { post } from "./api.js";
import { el, fill, refill } from "./dom.js";
import { badge, busy, button, notice, problem, prose, sentence, when } from "./widgets.js";

const place = document.getElementById("sources");
const errors = el("div");
const check = button("Check now", () => busy(check, errors, refresh), "primary", {
  "data-key": "check",
});
let sync;

async function refresh() {
  fill(check, "Checking…");
  try {
    await post("tools/diagnostic_refresh");
    await sync();
  } finally {
    fill(check, "Check now");
  }
}

const nameOf = (source) => source.name + (source.category && ` (${source.category})`);
const isCurrent = (source) => ["fresh", "unverified"].includes(source.state);

function chip(source) {
  const state = source.idle ? badge("idle", "no files") : badge(source.state);
  return el("li", { title: source.detail }, nameOf(source), " ", state);
}

const VERDICTS = {
  pass: ["good", "Passes"],
  fail: ["bad", "Fails"],
  unknown: ["warn", "Not fully checked"],
};

function trouble(source) {
  const text = [el("strong", nameOf(source)), ": ", prose(source.detail), ". "];
  return notice(source.state === "failed" ? "bad" : "warn", text, prose(source.remedy));
}

export function showSources(app) {
  const { sources, verdict, reasons, coverage } = app.overview;
  const last = sources
    .map((source) => source.lastRunAt ?? "")
    .sort()
    .pop();
  const [tone, words] = VERDICTS[verdict];
  const none =
    "no source checks any file here. List one in `.reef/config.toml`, or `reef ingest` a log";
  sync = app.sync;
  refill(
    place,
    el(
      "div.bar",
      el(`strong.verdict.${tone}`, { title: reasons.join("\n") }, words),
      el("ul.chips", sources.map(chip)),
      el("span.dim.last", last && ["Last run ", when(last)]),
      check,
    ),
    sources.every((source) => source.idle) && notice("warn", sentence(none)),
    sources.filter((it) => !it.idle && (!isCurrent(it) || it.remedy)).map(trouble),
    verdict === "fail" && notice("warn", sentence(`the check fails on: ${reasons.join("; ")}`)),
    coverage.uncheckedLanguages.map(({ language, advice }) =>
      notice("warn", sentence(`nothing checks ${language}: ${advice}`)),
    ),
    errors,
  );
}

export function showUnknown(error) {
  if (place.querySelector(".unknown")?.title === error.message) return;
  const verdict = el("strong.verdict.bad.unknown", { title: error.message }, "State unknown");
  fill(place, el("div.bar", verdict), problem(error));
}
