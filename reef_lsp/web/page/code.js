// Source text and diffs.

import { el } from "./dom.js";
import { notice, prose } from "./widgets.js";

function marked(text, line, finding) {
  if (line < finding.line || line > finding.endLine) return null;
  const points = [...text]; // columns count code points
  const start = line === finding.line ? finding.column - 1 : 0;
  const end = line === finding.endLine ? finding.endColumn - 1 : points.length;
  const part = (from, to) => points.slice(from, to).join("");
  return [part(0, start), el("mark", part(start, end)), part(Math.max(start, end))];
}

function frame(label, rows) {
  return el("pre.code", { tabindex: 0, role: "group", "aria-label": label }, el("code", rows));
}

export function excerpt(finding) {
  if (!finding.excerpt) return finding.snippet && frame("Code", el("span.line", finding.snippet));
  const { firstLine, lines } = finding.excerpt;
  const rows = lines.map((text, at) => {
    const flagged = marked(text, firstLine + at, finding);
    return el(`span.line.${flagged ? "flagged" : ""}`, { "data-line": firstLine + at }, [
      flagged ?? text,
      "\n",
    ]);
  });
  return frame("Code", rows);
}

function watchedPlace({ path, line, endLine, code, label }) {
  const place = `${path}:${line}${endLine > line ? `-${endLine}` : ""}`;
  return el("li", el("code.dim", place), code ? el("code", code) : prose(label));
}

/** The lines that acks of these findings would watch. Without `scope`, each has its usual one. */
export function watched(findings, scope) {
  const watches = findings.map((it) => it.watches?.[scope || it.defaultScope]).filter(Boolean);
  const places = new Map(watches.flatMap((it) => it.places).map((it) => [JSON.stringify(it), it]));
  const unfollowed = [...new Set(watches.flatMap((it) => it.unfollowed))];
  return (
    places.size > 0 &&
    el(
      "section.stack.watched",
      { "aria-label": "Watched lines" },
      el("p.dim", "The ack watches these lines, and lapses when they change:"),
      el("ul", { tabindex: 0 }, [...places.values()].map(watchedPlace)),
      unfollowed.length > 0 &&
        notice(
          "warn",
          el("strong", "Reef cannot follow:"),
          unfollowed.map((it) => el("div", prose(it))),
        ),
    )
  );
}

/** Every line as it is, so that git takes a copy. Inside a hunk, `--- x` is a removed line. */
export function diff(label, lines) {
  let isInHeader = false;
  const rows = lines.map((line) => {
    let kind = { "+": "added", "-": "removed", "@": "heading" }[line[0]] ?? "";
    if (line.startsWith("diff ")) [isInHeader, kind] = [true, "file"];
    else if (line.startsWith("@@")) isInHeader = false;
    else if (isInHeader) kind = "heading";
    // Git refuses a copy of the patch that has lost its CRs.
    const end = line.endsWith("\r") && el("span.cr", new Text("\r"));
    return el(`span.line.${kind}`, end ? line.slice(0, -1) : line, end, "\n");
  });
  return frame(label, rows);
}
