// The script that another extension starts in place of its server.
// It lives outside Reef's extension, and needs nothing of it, since its setting outlasts that.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import type { Wrappable } from "./servers";

const ROOT = path.join(homedir(), ".local", "share", "reef", "vscode");
const REPLACED = "# It replaces: ";

export interface Plan {
  server: Wrappable;
  /** The paths that the setting named before. */
  chosen: string[];
  /** The other extension's folder. */
  home: string;
  onlyBundled: boolean;
  reef: string;
}

/** Editors and profiles that have different settings get different scripts. */
export function pathFor({ server, chosen, home }: Plan): string {
  const hash = createHash("sha256").update(JSON.stringify([chosen, path.dirname(home)]));
  return path.join(ROOT, hash.digest("hex").slice(0, 8), server.program);
}

export function isScript(file: unknown, server: Wrappable): file is string {
  return (
    typeof file === "string" &&
    file === path.join(ROOT, path.basename(path.dirname(file)), server.program)
  );
}

/** What the setting named before it named this script. */
export function replacedBy(script: string): string[] {
  try {
    const lines = readFileSync(script, "utf8").split("\n");
    return JSON.parse(
      lines.find((line) => line.startsWith(REPLACED))?.slice(REPLACED.length) ?? "",
    );
  } catch {
    return []; // the user has deleted it
  }
}

/** In one step, since a shell may be reading it. */
export function write(file: string, plan: Plan): void {
  mkdirSync(path.dirname(file), { recursive: true });
  const next = `${file}.${process.pid}`;
  writeFileSync(next, text(plan), { mode: 0o755 });
  renameSync(next, file);
}

/** Shell code that sets `server`, or leaves it empty. */
export function search({ server, chosen, home, onlyBundled }: Plan): string {
  const { bundled } = server;
  // An update of that extension changes the version in its folder's name.
  const anyVersion = `${quoted(home.replace(/-\d+\.\d+\.\d+[^/]*$/, "-"))}[0-9]*`;
  const places = [
    ...chosen.map(expanded),
    ...(onlyBundled ? [] : server.places),
    ...(bundled ? [`${quoted(home)}/${bundled}`, `${anyVersion}/${bundled}`] : []),
  ];
  return `for place in ${places.join(" \\\n  ")}; do
  server=$(command -v -- "$place") && [ -f "$server" ] && [ -x "$server" ] && break
  server=
done`;
}

function text(plan: Plan): string {
  const { server, chosen, reef } = plan;
  const { program, setting, locates } = server;
  const wrap = `wrap --source ${program} --actions-on-request`;
  return `#!/bin/sh
# Written by Reef's VS Code extension. To do without it, take it out of the setting ${setting}.
${REPLACED}${JSON.stringify(chosen)}
${locates ? `[ "$1" = ${locates} ] && printf '%s\\n' "$0" && exit\n` : ""}
${search(plan)}
if [ -z "$server" ]; then
  echo "${program} was not found. Install it, or take $0 out of the setting ${setting}." >&2
  exit 127
fi

for word; do
  case $word in
    version | -version | --version | -V | help | -h | -help | --help* | --check*) exec "$server" "$@" ;;
  esac
done
case $1 in
  ${server.serves})
    # Reef may have been removed since, or have lost its Python.
    for reef in ${quoted(reef)} reef "$HOME/.local/bin/reef"; do
      "$reef" ${wrap} --help </dev/null >/dev/null 2>&1 &&
        exec "$reef" ${wrap} -- "$server" "$@"
    done
    echo "Reef cannot be started, so ${program} runs without acks." >&2
    ;;
esac
exec "$server" "$@"
`;
}

/** With the variables that those extensions replace. They start a server in the workspace. */
function expanded(setting: string): string {
  const parts = setting.split(/(^~(?=\/)|\$\{[^}]*\})/).map((part, index) => {
    if (index % 2 === 0) {
      return part && quoted(part);
    }
    const name = /^\$\{(workspaceFolder|workspaceRoot|cwd)\}$/.test(part)
      ? "PWD"
      : /^(~|\$\{userHome\})$/.test(part)
        ? "HOME"
        : /^\$\{env:([A-Za-z_]\w*)\}$/.exec(part)?.[1];
    if (!name) {
      throw new Error(`its path has the variable ${part}, which a script cannot work out`);
    }
    return `"$${name}"`;
  });
  return parts.join("");
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
