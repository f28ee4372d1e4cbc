// The one question that lets Reef run a workspace's analyzers.

import * as vscode from "vscode";
import type { Status, WorkspaceTotals } from "./protocol";
import { asText, inWords } from "./text";

const RISK = "That executes the project's plugins and the commands in its .reef/config.toml.";
const TRUST = "Trust This Folder";

export class Trust {
  private workspaces: WorkspaceTotals[] = [];
  private readonly asked = new Set<string>();

  constructor(private readonly grant: (workspace: string) => Promise<void>) {}

  /** Asks once for each workspace that waits, and again if it needs trust anew. */
  notice({ workspaces }: Status): void {
    this.workspaces = workspaces;
    for (const each of workspaces) {
      if (each.untrusted.length > 0 && !this.asked.has(each.workspace)) {
        this.asked.add(each.workspace);
        void this.ask(each, false);
      } else if (each.state === "fresh") {
        this.asked.delete(each.workspace);
      }
    }
  }

  /** About this workspace; or else those that wait; or else all. */
  async askNow(workspace?: string): Promise<void> {
    const waiting = this.workspaces.filter((each) =>
      workspace ? each.workspace === workspace : each.untrusted.length > 0,
    );
    if (this.workspaces.length === 0) {
      void vscode.window.showErrorMessage("Reef is checking no folder, so there is none to trust.");
    }
    for (const each of waiting.length > 0 ? waiting : this.workspaces) {
      await this.ask(each, true);
    }
  }

  /** The server names the folder: it may be above the one that is open. */
  private async ask({ workspace, untrusted }: WorkspaceTotals, modal: boolean): Promise<void> {
    const what = inWords(untrusted) || "the analyzers";
    const question = `Let Reef run ${what} in ${vscode.Uri.parse(workspace).fsPath}? ${RISK}`;
    if (await vscode.window.showWarningMessage(asText(question), { modal }, TRUST)) {
      await this.grant(workspace);
    }
  }
}
