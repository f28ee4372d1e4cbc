// Find the `reef` command.

import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { Environment } from "./environment";
import { isExecutable, programIn, programOf, searchPath } from "./programs";

export function findExecutable(context: vscode.ExtensionContext): string | undefined {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  return find(context, chosenPath(), folders);
}

/** One that the workspace has no say in, for scripts that run in all other folders too. */
export function findUsersExecutable(context: vscode.ExtensionContext): string | undefined {
  const chosen = vscode.workspace.getConfiguration("reef").inspect<string>("path")?.globalValue;
  return find(context, chosen?.trim() ?? "", []);
}

function find(
  context: vscode.ExtensionContext,
  setting: string,
  folders: string[],
): string | undefined {
  const chosen = setting.replace(/^~(?=[/\\])/, homedir());
  if (chosen) {
    const bases = path.isAbsolute(chosen) ? [""] : [...folders, ...searchPath()];
    const files = bases.map((base) => path.resolve(base, chosen));
    return files.flatMap((file) => [programIn("", file), file]).find(isExecutable);
  }
  const theirs = [
    ...folders.map((folder) => programOf(path.join(folder, ".venv"), "reef")),
    ...searchPath().map((folder) => programIn(folder, "reef")),
  ];
  return theirs.find(isExecutable) ?? new Environment(context).reef;
}

export function chosenPath(): string {
  return vscode.workspace.getConfiguration("reef").get("path", "").trim();
}
