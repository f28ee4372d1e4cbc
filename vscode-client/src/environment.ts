// The extension's own Python environment, made from the wheel that it carries.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import { isExecutable, programIn, programOf, run, searchPath } from "./programs";

// The tested versions come first.
const PYTHONS = [...[14, 13, 12, 11].map((minor) => `python3.${minor}`), "python3", "python", "py"];
const SUITS = "import sys, venv, ensurepip; sys.exit(sys.version_info < (3, 11))";
const PROBE_MS = 30_000;
const MARK = "wheel.sha256"; // written last, so that a half-made environment is never used

export async function findPython(): Promise<string | undefined> {
  const chosen = vscode.workspace.getConfiguration("python").inspect("defaultInterpreterPath");
  const pythons = [
    String(chosen?.globalValue ?? ""), // not the project's, which may go before Reef does
    ...PYTHONS.flatMap((name) => searchPath().map((folder) => programIn(folder, name))),
  ];
  for (const python of new Set(pythons.filter(path.isAbsolute).filter(isExecutable))) {
    try {
      // Outside the project, like the install, since a shim picks its version by the folder.
      await run(python, ["-I", "-c", SUITS], { cwd: homedir(), timeout: PROBE_MS });
      return python;
    } catch {
      // too old, without venv, or a shim for a version that is not active
    }
  }
  return undefined;
}

export class Environment {
  private readonly storage: string;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.storage = path.join(context.globalStorageUri.fsPath, "environments");
  }

  /** Alone in its folder, so that a terminal can have it without the environment's Python. */
  get reef(): string | undefined {
    return this.current && programIn(path.join(this.current, "command"), "reef");
  }

  /** Not after an update of the extension, or of the Python that it was made with. */
  async isReady(): Promise<boolean> {
    const { current, reef } = this;
    if (!current || !reef || fs.readFileSync(path.join(current, MARK), "utf8") !== this.digest) {
      return false;
    }
    return run(reef, ["--version"], { timeout: PROBE_MS }).then(
      () => true,
      () => false,
    );
  }

  /** Into a new folder, since another window may be running or making one. */
  async install(python: string, signal: AbortSignal, say: (line: string) => void): Promise<void> {
    const previous = this.current;
    const folder = path.join(this.storage, `${Date.now()}-${process.pid}`);
    const step = (program: string, ...args: string[]) =>
      runAloud(program, ["-I", "-m", ...args], this.storage, signal, say);
    try {
      fs.mkdirSync(path.join(folder, "command"), { recursive: true });
      say(`Making an environment with ${python}`);
      await step(python, "venv", folder);
      const options = [
        "--only-binary=:all:",
        "--no-user",
        "--no-input",
        "--disable-pip-version-check",
      ];
      const wanted = hasGlibc() ? `${this.wheel}[rules]` : this.wheel;
      await step(programOf(folder, "python"), "pip", "install", ...options, wanted);
      fs.copyFileSync(programOf(folder, "reef"), programIn(path.join(folder, "command"), "reef"));
      fs.writeFileSync(path.join(folder, MARK), this.digest);
    } catch (error) {
      await remove(folder);
      throw error;
    }
    await Promise.all(this.folders.filter((each) => previous && each < previous).map(remove));
  }

  /** The newest whole one whose Python is still there. */
  private get current(): string | undefined {
    const works = (folder: string) =>
      fs.existsSync(path.join(folder, MARK)) && isExecutable(programOf(folder, "python"));
    return this.folders.reverse().find(works);
  }

  private get folders(): string[] {
    const names = fs.existsSync(this.storage) ? fs.readdirSync(this.storage).sort() : [];
    return names.map((name) => path.join(this.storage, name));
  }

  private get wheel(): string {
    const folder = this.context.asAbsolutePath("dist");
    const name = fs.readdirSync(folder).find((each) => each.endsWith(".whl"));
    if (!name) {
      throw new Error("this build of the extension has no wheel");
    }
    return path.join(folder, name);
  }

  private get digest(): string {
    return createHash("sha256").update(fs.readFileSync(this.wheel)).digest("hex");
  }
}

/** On Linux, only then is there a wheel of what rule packs need. */
function hasGlibc(): boolean {
  return process.platform === "linux" && !fs.readFileSync("/proc/self/maps").includes("ld-musl");
}

/** Fails with the program's last error line. */
function runAloud(
  program: string,
  args: string[],
  cwd: string,
  signal: AbortSignal,
  say: (line: string) => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, signal, stdio: ["ignore", "pipe", "pipe"] });
    let cause = `${program} failed`;
    createInterface(child.stdout).on("line", say);
    createInterface(child.stderr).on("line", (line) => {
      cause = line.trim() || cause;
      say(line);
    });
    child.on("error", (error) => {
      cause = error.message;
    });
    child.on("close", (code) => (code === 0 ? resolve() : reject(new Error(cause))));
  });
}

function remove(folder: string): Promise<void> {
  return fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
}
