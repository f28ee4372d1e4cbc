// Offer, once, to start other extensions' servers through `reef wrap`; and the commands for that.

import * as vscode from "vscode";
import { findExecutable, findUsersExecutable } from "../executable";
import { asText, inWords } from "../text";
import { installedSettings, type ServerSetting } from "./setting";

export class Wrapping {
  private readonly tried = new Set<string>();
  private readonly asking = new Set<string>();
  private reef: string | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** For each time that Reef is found anew. */
  start(): void {
    // A project's own gets into a script only when the user agrees to wrap, and has no other.
    const users = findUsersExecutable(this.context);
    this.reef = users ?? findExecutable(this.context);
    for (const setting of installedSettings()) {
      try {
        if (users) setting.refresh(users);
      } catch (error) {
        this.log.warn(`The script for ${setting.title} was not renewed: ${error}`);
      }
    }
    void this.offer();
  }

  /** Whether acks hold in this source's own extension, or are about to. */
  covers(source: string): boolean {
    return (
      this.asking.has(source) ||
      installedSettings().some((each) => each.server.program === source && each.isInUse)
    );
  }

  /** For the extensions that have become active. */
  async offer(): Promise<void> {
    const { reef } = this;
    const due = installedSettings().filter(
      (each) =>
        each.extension.isActive &&
        !this.tried.has(each.title) &&
        !this.memoryOf(each).get(keyOf(each)) &&
        !each.isWrapped,
    );
    if (!reef || due.length === 0) {
      return;
    }
    for (const each of due) {
      this.tried.add(each.title);
      this.asking.add(each.server.program);
    }
    try {
      const ready = await prepared(due, reef, (problem) => this.log.info(problem));
      if (ready.size > 0 && (await this.isAgreed([...ready.keys()]))) {
        await this.apply(ready);
      }
    } finally {
      for (const each of due) this.asking.delete(each.server.program);
    }
  }

  async wrap(): Promise<void> {
    const { reef } = this;
    if (!reef) {
      return vscode.commands.executeCommand("reef.client.restart"); // which says what is missing
    }
    const picked = await pick(
      installedSettings().filter((each) => !each.isWrapped),
      "Start these servers through Reef",
      process.platform === "win32"
        ? "On Windows, other extensions cannot start their servers through Reef."
        : "There is no further extension whose server Reef can wrap.",
    );
    await this.apply(await prepared(picked, reef, complain));
  }

  async unwrap(): Promise<void> {
    const wrapped = installedSettings().filter((each) => each.isWrapped);
    await this.undo(await pick(wrapped, "Put these settings back", "No server is wrapped."));
  }

  private async isAgreed(settings: ServerSetting[]): Promise<boolean> {
    await this.remember(settings);
    const yes = "Start Through Reef";
    const choice = await vscode.window.showInformationMessage(
      asText(
        `For acks to hold in ${titles(settings)}, Reef has to start the server. ` +
          `That changes ${inWords(settings.map((each) => each.place))}, and you can undo it.`,
      ),
      yes,
      "No",
    );
    return choice === yes;
  }

  private async apply(ready: Map<ServerSetting, () => Promise<void>>): Promise<void> {
    for (const [setting, change] of ready) {
      await change().catch((error) => complain(`${setting.place}: ${error.message}`));
    }
    const done = [...ready.keys()].filter((each) => each.isWrapped);
    if (done.length > 0) {
      const message = `Reef now wraps ${titles(done)}. “Reef: Unwrap Other Servers” undoes that.`;
      void vscode.window
        .showInformationMessage(asText(message), "Undo")
        .then((choice) => choice && this.undo(done));
    }
  }

  private async undo(settings: ServerSetting[]): Promise<void> {
    await this.remember(settings);
    for (const setting of settings) {
      await setting.unwrap().catch((error) => complain(`${setting.place}: ${error.message}`));
    }
    const late = settings.filter((each) => each.server.remembers && each.extension.isActive);
    if (late.length > 0) {
      const message = `Until the window is reloaded, Reef still wraps ${titles(late)}.`;
      void vscode.window
        .showInformationMessage(message, "Reload Window")
        .then(
          (choice) => choice && vscode.commands.executeCommand("workbench.action.reloadWindow"),
        );
    }
  }

  private async remember(settings: ServerSetting[]): Promise<void> {
    await Promise.all(settings.map((each) => this.memoryOf(each).update(keyOf(each), true)));
  }

  private memoryOf({ folder }: ServerSetting): vscode.Memento {
    return folder ? this.context.workspaceState : this.context.globalState;
  }
}

async function prepared(
  settings: ServerSetting[],
  reef: string,
  report: (problem: string) => void,
): Promise<Map<ServerSetting, () => Promise<void>>> {
  const ready = new Map<ServerSetting, () => Promise<void>>();
  for (const setting of settings) {
    try {
      ready.set(setting, await setting.prepare(reef));
    } catch (error) {
      report(`${setting.title} cannot be wrapped: ${(error as Error).message}`);
    }
  }
  return ready;
}

async function pick(from: ServerSetting[], title: string, none: string): Promise<ServerSetting[]> {
  if (from.length === 0) {
    void vscode.window.showInformationMessage(none);
    return [];
  }
  const rows = from.map((it) => ({ label: it.title, description: it.place, picked: true, it }));
  const picked = await vscode.window.showQuickPick(rows, { title, canPickMany: true });
  return (picked ?? []).map((row) => row.it);
}

function keyOf(setting: ServerSetting): string {
  return `offeredToWrap.${setting.title}`;
}

function titles(settings: ServerSetting[]): string {
  const names = inWords(settings.map((each) => each.title));
  return `the ${settings.length > 1 ? "extensions" : "extension"} for ${names}`;
}

function complain(problem: string): void {
  void vscode.window.showErrorMessage(asText(`Reef: ${problem}`));
}
