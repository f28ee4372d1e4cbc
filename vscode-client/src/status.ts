// The status bar item.

import * as vscode from "vscode";
import type { State, Status } from "./protocol";

const ICONS: Record<State, string> = {
  fresh: "check",
  stale: "history",
  failed: "error",
  untrusted: "shield",
  never_run: "circle-slash",
};

const VERDICT_ICONS = { pass: "check", fail: "warning", unknown: "question" };

export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    "status",
    vscode.StatusBarAlignment.Left,
  );

  constructor() {
    this.item.name = "Reef";
  }

  show({ verdict, reasons, state, busy, counts, sources, workspaces }: Status): void {
    const tally = Object.entries({
      stale: counts.stale,
      acked: counts.suppressed,
      lapsed: counts.lapsed,
      proposed: counts.proposed,
      invalid: counts.invalid,
    }).flatMap(([name, count]) => (count ? [`${count} ${name}`] : []));
    const word = state === "never_run" ? "not checked" : state;
    const icon = state === "fresh" ? VERDICT_ICONS[verdict] : ICONS[state];
    const muted = [...new Set(sources.filter((it) => it.muted).map((it) => it.name))];
    const names = new Map(
      workspaces.map(({ workspace, name }) => [workspace, name && `${name}: `]),
    );
    const each = workspaces
      .filter(({ name }) => name)
      .map(
        (it) => `${it.name}: ${it.verdict}, ${it.counts.open} open, ${it.counts.suppressed} acked`,
      );
    const lines = sources.map(
      (source) =>
        `${names.get(source.workspace) ?? ""}${source.name}: ${source.state}${source.muted ? ", muted" : ""}` +
        (source.detail ? ` (${source.detail})` : ""),
    );
    this.set(
      `$(${busy ? "sync~spin" : icon}) Reef: ${word} · ` +
        [`${counts.open} open`, ...tally].join(", ") +
        (each.length > 0 ? ` in ${each.length} workspaces` : "") +
        (muted.length > 0 ? ` · ${muted.join(", ")} muted` : ""),
      [`Verdict: ${verdict}`, ...each, ...reasons, ...lines].join("\n"),
      state === "untrusted" ? "reef.client.trust" : "reef.review.focus",
      state === "failed" ? "error" : state === "untrusted" ? "warning" : undefined,
    );
  }

  showStarting(): void {
    this.set("$(sync~spin) Reef: starting", "", undefined);
  }

  showStopped(): void {
    const tooltip = "Nothing is being checked. Click to start the server.";
    this.set("$(error) Reef: not running", tooltip, "reef.client.restart", "error");
  }

  dispose(): void {
    this.item.dispose();
  }

  private set(text: string, tooltip: string, command?: string, alarm?: "error" | "warning"): void {
    this.item.text = text;
    this.item.tooltip = tooltip;
    this.item.command = command;
    this.item.backgroundColor = alarm && new vscode.ThemeColor(`statusBarItem.${alarm}Background`);
    this.item.show();
  }
}
