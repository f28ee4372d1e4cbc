// The shell: which view is open, and keeping it current.

import { acksView } from "./acks.js";
import { follow, get, queryOf, setToken, takeToken } from "./api.js";
import { el, fill, refill } from "./dom.js";
import { findingsView } from "./findings.js";
import { fleetsView } from "./fleets.js";
import { runsView } from "./runs.js";
import { showSources, showUnknown } from "./sources.js";
import { setUpTheme } from "./theme.js";
import { trendView } from "./trend.js";
import { usageView } from "./usage.js";
import { debounced, field, notice, number, prose } from "./widgets.js";

const VIEWS = new Map([
  ["findings", ["Findings", findingsView]],
  ["acks", ["Acks", acksView]],
  ["trend", ["Trend", trendView]],
  ["runs", ["Runs", runsView]],
  ["fleets", ["Fleets", fleetsView]],
  ["usage", ["Usage", usageView]],
]);
const POLL_MS = 2500;
const POLL_REST = 10; // times as long as the last answer took

const main = document.getElementById("main");
let view = null;
let leaving = new AbortController();
let listening = new AbortController();
let timer;
let polls = 0;

const app = {
  overview: null,
  sync,
  /** Keeps a view's state in the address, for reloads and links. */
  remember: (fields) => history.replaceState(null, "", `#/${route().name}${queryOf(fields)}`),
};

function route() {
  const [, name, id, query] = /^(?:#\/([^/?]*)\/?([^?]*)\??(.*))?/.exec(location.hash);
  const fields = Object.fromEntries(new URLSearchParams(query));
  return { name: VIEWS.has(name) ? name : "findings", id, fields };
}

function showTabs() {
  const counts = { findings: app.overview?.counts.open, acks: app.overview?.acksWaiting };
  const tabs = [...VIEWS].map(([name, [title]]) =>
    el(
      "a",
      { href: `#/${name}`, "data-key": name, "aria-current": name === route().name && "page" },
      title,
      counts[name] > 0 && [" ", el("span.count", number(counts[name]))],
    ),
  );
  refill(document.getElementById("tabs"), tabs);
}

function openView() {
  const { name, id, fields } = route();
  const [title, create] = VIEWS.get(name);
  leaving.abort();
  leaving = new AbortController();
  view = create(app, { id, fields, signal: leaving.signal });
  document.title = `${title} · Reef`;
  fill(main, view.node);
  showTabs();
  view.refresh();
}

function askForToken() {
  const input = el("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(input.value.trim());
    wake();
  };
  const help = "Open the address that `reef serve` printed, or enter `REEF_DAEMON_TOKEN`.";
  view = null;
  leaving.abort();
  listening.abort();
  fill(document.getElementById("sources"));
  fill(
    main,
    el(
      "form.card.login",
      { onsubmit },
      el("h1", "The token is missing or wrong"),
      notice("info", prose(help)),
      field("Token", input),
      el("button.primary", "Open"),
    ),
  );
  input.focus();
}

/** Asks how things stand, and redraws the open view if anything has changed. */
async function sync() {
  clearTimeout(timer);
  const [poll, started] = [++polls, performance.now()];
  const answer = await get("api/overview").catch((error) => error);
  if (poll !== polls) return;
  if (answer.status === 401) return askForToken();
  const overview = answer instanceof Error ? null : answer;
  const hasChanged = overview?.look !== app.overview?.look;
  app.overview = overview;
  if (!overview) showUnknown(answer);
  else if (hasChanged || !view) showSources(app);
  if (overview) fill(document.getElementById("project"), overview.name);
  if (!view) openView();
  else if (hasChanged || view.polls) view.refresh();
  if (hasChanged) showTabs();
  const rest = Math.max(POLL_MS, Math.min((performance.now() - started) * POLL_REST, 15_000));
  if (!document.hidden) timer = setTimeout(sync, rest);
}

/** A browser has six connections for each server, so a hidden tab gives its stream back. */
function wake() {
  listening.abort();
  if (document.hidden && view) return;
  listening = new AbortController();
  follow("events", debounced(sync, 100), listening.signal);
  sync();
}

addEventListener("hashchange", () => {
  takeToken();
  if (!view) return wake();
  openView();
  if (document.activeElement === document.body) main.focus({ preventScroll: true });
});
addEventListener("keydown", (event) => {
  const search = main.querySelector("input[type=search]");
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (event.key === "/" && search && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  }
});
document.addEventListener("visibilitychange", wake);
document.getElementById("skip").addEventListener("click", () => main.focus());
setUpTheme(document.getElementById("theme"));
takeToken();
wake();
