// Find and run programs.

import { type ExecFileOptions, execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";

const WINDOWS = process.platform === "win32";

export const run = promisify<string, string[], ExecFileOptions, unknown>(execFile);

/** With where pipx and uv install, which an editor started from the desktop often lacks. */
export function searchPath(): string[] {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(path.isAbsolute);
  return [...folders, path.join(homedir(), ".local", "bin")];
}

export function programIn(folder: string, name: string): string {
  return path.join(folder, WINDOWS ? `${name}.exe` : name);
}

export function programOf(environment: string, name: string): string {
  return programIn(path.join(environment, WINDOWS ? "Scripts" : "bin"), name);
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
