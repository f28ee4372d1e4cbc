// The daemon's routes, with the token.

const KEY = "reef-token";
const RETRY_MS = 1500;

export class Problem extends Error {
  constructor(status, { error, remedy, ask }) {
    super(error);
    this.status = status;
    this.remedy = remedy;
    this.ask = ask; // if it is a question: what a yes does
  }
}

export function setToken(token) {
  sessionStorage.setItem(KEY, token);
}

/** Moves a token out of the address, so that it is in no bookmark or copied link. */
export function takeToken() {
  for (const part of [location.hash, location.search]) {
    const found = /^[#?]token=([^&]+)/.exec(part);
    if (found) {
      setToken(new URLSearchParams(found[0].slice(1).replaceAll("+", "%2B")).get("token"));
      history.replaceState(null, "", location.pathname);
    }
  }
}

async function send(path, { headers, ...options }) {
  const token = sessionStorage.getItem(KEY);
  const authorization = token && { Authorization: `Bearer ${token}` };
  let response;
  try {
    response = await fetch(path, { ...options, headers: { ...authorization, ...headers } });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    const remedy = "Start it again with `reef serve`.";
    throw new Problem(0, { error: "the daemon does not answer", remedy });
  }
  if (response.ok) return response;
  const unread = () => ({ error: `the daemon answered ${response.status}` });
  throw new Problem(response.status, await response.json().catch(unread));
}

export function queryOf(fields) {
  const query = String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value)));
  return query && `?${query}`;
}

export async function get(path, fields = {}, signal = undefined) {
  return (await send(path + queryOf(fields), { signal })).json();
}

export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await send(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** A link cannot send the token, so the file comes through the page. */
export async function download(path, name) {
  const href = URL.createObjectURL(await (await send(path, {})).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A `get` that drops its previous request, so that a late answer never covers a newer one. */
export function latest() {
  let last;
  return (path, fields) => {
    last?.abort();
    last = new AbortController();
    return get(path, fields, last.signal);
  };
}

/** Calls `onEvent(name, data)` until `end` comes or `signal` aborts. EventSource sends no token. */
export async function follow(path, onEvent, signal) {
  const headers = {};
  while (!signal.aborted) {
    try {
      for await (const event of eventsOf(await send(path, { headers, signal }))) {
        if (event.id) headers["Last-Event-ID"] = event.id;
        if (event.data) onEvent(event.event, JSON.parse(event.data));
        if (event.event === "end") return;
      }
    } catch (error) {
      if (error.status >= 400 && error.status < 500) return;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      yield Object.fromEntries(block.split("\n").map((line) => line.split(/: (.*)/s, 2)));
    }
  }
}
