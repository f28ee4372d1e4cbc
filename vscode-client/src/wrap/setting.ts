// One other extension's setting for its server: point it at a script, and put it back.

import * as vscode from "vscode";
import { run } from "../programs";
import * as script from "./script";
import { WRAPPABLE, type Wrappable } from "./servers";

const PROBE_MS = 30_000;

/** By their settings and not their ids, so that a fork counts too. */
export function installedSettings(): ServerSetting[] {
  // Those extensions start a server with no shell, and on Windows Node then refuses a `.cmd`.
  return (process.platform === "win32" ? [] : WRAPPABLE).flatMap((server) => {
    const extension = vscode.extensions.all.find(({ packageJSON }) =>
      [packageJSON.contributes?.configuration]
        .flat()
        .some((it) => it?.properties?.[server.setting]),
    );
    const folders = server.perFolder ? (vscode.workspace.workspaceFolders ?? []) : [undefined];
    return extension ? folders.map((folder) => new ServerSetting(server, extension, folder)) : [];
  });
}

export class ServerSetting {
  constructor(
    readonly server: Wrappable,
    readonly extension: vscode.Extension<unknown>,
    /** Without one it is the user's setting, so that no path of this machine is committed. */
    readonly folder?: vscode.WorkspaceFolder,
  ) {}

  get title(): string {
    return this.server.title + (this.folder ? ` in ${this.folder.name}` : "");
  }

  get place(): string {
    const whose = this.folder ? `${this.folder.name}/.vscode/settings.json` : "your user settings";
    return `${this.server.setting} in ${whose}`;
  }

  get isWrapped(): boolean {
    return this.script !== undefined;
  }

  /** Whether the extension uses the script in this window, where another setting may win. */
  get isInUse(): boolean {
    return script.isScript(this.pathsIn(this.settings.get(this.server.setting))[0], this.server);
  }

  /** Only looks for the server, which may be the project's. The result runs it, and wraps it. */
  async prepare(reef: string): Promise<() => Promise<void>> {
    const { program, entry, version } = this.server;
    const cwd = (this.folder ?? vscode.workspace.workspaceFolders?.[0])?.uri.fsPath;
    const options = { cwd, timeout: PROBE_MS };
    const search = `${script.search(this.plan(this.chosen(), reef))}\n[ -n "$server" ]`;
    await run("/bin/sh", ["-c", search], options).catch((error) => {
      throw error.code === 1 ? new Error(`${program} was not found`) : error;
    });
    return async () => {
      if (this.isWrapped) return; // another window was asked too
      const plan = this.plan(this.chosen(), reef); // anew, as the question may have waited long
      const file = script.pathFor(plan);
      script.write(file, plan);
      await run(file, [version], options);
      // Ruff takes the first that exists, so the rest serve where this setting is synced to.
      await this.set(entry === 0 ? [file, ...plan.chosen] : [file]);
    };
  }

  /** Reef or the other extension may have moved. */
  refresh(reef: string): void {
    if (this.script) {
      script.write(this.script, this.plan(this.replaced(this.script), reef));
    }
  }

  async unwrap(): Promise<void> {
    if (this.script) {
      await this.set(this.folder ? [] : this.replaced(this.script));
    }
  }

  /** The paths in the user's setting. Throws if the workspace has a say. */
  private chosen(): string[] {
    const { setting } = this.server;
    const found = this.settings.inspect(setting);
    const nearer = [found?.workspaceValue, found?.workspaceFolderValue];
    // A table for other platforms names no path here, and would still be overwritten.
    if (nearer.some((value) => (this.folder && value) || this.pathsIn(value).length > 0)) {
      throw new Error(`the workspace sets ${setting}, and your team may share that`);
    }
    return this.pathsIn(found?.globalValue);
  }

  private replaced(file: string): string[] {
    return this.server.entry === 0 ? this.pathsIn(this.value).slice(1) : script.replacedBy(file);
  }

  private plan(paths: string[], reef: string): script.Plan {
    const { server } = this;
    const strategy = this.settings.inspect(`${server.program}.importStrategy`)?.globalValue;
    const chosen = paths.filter((each) => !script.isScript(each, server));
    const home = this.extension.extensionPath;
    return { server, chosen, home, onlyBundled: strategy === "useBundled", reef };
  }

  private get script(): string | undefined {
    const [first] = this.pathsIn(this.value);
    return script.isScript(first, this.server) ? first : undefined;
  }

  private get settings(): vscode.WorkspaceConfiguration {
    const folder = this.folder ?? vscode.workspace.workspaceFolders?.[0];
    return vscode.workspace.getConfiguration(undefined, folder);
  }

  private get value(): unknown {
    const found = this.settings.inspect(this.server.setting);
    return this.folder ? found?.workspaceFolderValue : found?.globalValue;
  }

  private pathsIn(value: unknown): string[] {
    // Biome's can be a table, by platform.
    const key = this.server.entry || `${process.platform}-${process.arch}`;
    const isTable = value && typeof value === "object" && !Array.isArray(value);
    const paths = [isTable ? (value as Record<string, unknown>)[key] : value].flat();
    return paths.filter((each): each is string => typeof each === "string" && each !== "");
  }

  private async set(paths: string[]): Promise<void> {
    const { setting, entry, restart } = this.server;
    let value: unknown = entry === 0 && paths.length > 0 ? paths : paths[0];
    if (entry) {
      const table = { ...(this.value as object), [entry]: value };
      value = Object.values(table).some((each) => each !== undefined) ? table : undefined;
    }
    const { Global, WorkspaceFolder } = vscode.ConfigurationTarget;
    await this.settings.update(setting, value, this.folder ? WorkspaceFolder : Global);
    if (restart && this.extension.isActive) {
      await vscode.commands.executeCommand(restart);
    }
  }
}
