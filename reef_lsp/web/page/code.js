// Source text and diffs.

import { el } from "./dom.js";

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

export function diff(label, lines) {
  const kindOf = (line) => {
    if (/^(diff |index |--- |\+\+\+ |@@)/.test(line)) return "heading";
    return { "+": "added", "-": "removed" }[line[0]] ?? "";
  };
  return frame(
    label,
    lines.map((line) => el(`span.line.${kindOf(line)}`, line, "\n")),
  );
}
