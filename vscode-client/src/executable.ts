// Find the `reef` command, or say how to get it.

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

const WINDOWS = process.platform === "win32";
const NAME = WINDOWS ? "reef.exe" : "reef";

export function findExecutable(): string | undefined {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const searchPath = (process.env.PATH ?? "").split(path.delimiter).filter(path.isAbsolute);
  const chosen = chosenPath().replace(/^~(?=[/\\])/, homedir());
  if (chosen) {
    const bases = path.isAbsolute(chosen) ? [""] : [...folders, ...searchPath];
    return bases.map((base) => path.resolve(base, chosen)).find(isExecutable);
  }
  return [
    ...folders.map((folder) => path.join(folder, ".venv", WINDOWS ? "Scripts" : "bin")),
    ...searchPath,
    // Where pipx and uv install, which an editor started from the desktop often lacks on PATH.
    path.join(homedir(), ".local", "bin"),
  ]
    .map((folder) => path.join(folder, NAME))
    .find(isExecutable);
}

export async function explainInstallation(): Promise<void> {
  const chosen = chosenPath();
  const choice = await vscode.window.showErrorMessage(
    chosen
      ? `Reef cannot start: the setting reef.path names ${chosen}, which is not an executable file.`
      : "Reef cannot find the reef command. Install it by running `pipx install .` in a checkout " +
          "of Reef, or name it in the setting reef.path.",
    "Open Settings",
    "Try Again",
  );
  if (choice === "Open Settings") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "reef.path");
  } else if (choice === "Try Again") {
    await vscode.commands.executeCommand("reef.client.restart");
  }
}

function chosenPath(): string {
  return vscode.workspace.getConfiguration("reef").get("path", "").trim();
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
