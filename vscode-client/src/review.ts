// The view of open loops and acks.

import * as vscode from "vscode";
import type { ReviewItem } from "./protocol";

interface Group {
  title: string;
  items: ReviewItem[];
}

const SETTLED = new Set(["holding", "unchecked"]);
const ICONS: Record<string, string> = {
  holding: "pass",
  unchecked: "question",
  unused: "trash",
  proposed: "comment",
  untrusted: "shield",
  failed: "error",
  invalid: "error",
};
const REFRESH_DELAY_MS = 300;

export class ReviewView implements vscode.TreeDataProvider<Group | ReviewItem>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("reef.review", { treeDataProvider: this });
  private timer: NodeJS.Timeout | undefined;
  private items: ReviewItem[] = [];

  constructor(private readonly fetchItems: () => Promise<ReviewItem[]>) {
    this.view.onDidChangeVisibility(() => this.refresh());
  }

  refresh(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.load(), REFRESH_DELAY_MS);
  }

  /** Redraws only for a change, since a redraw swallows a click on a row. */
  private async load(): Promise<void> {
    const items = this.view.visible ? await this.fetchItems().catch(() => []) : this.items;
    if (JSON.stringify(items) !== JSON.stringify(this.items)) {
      this.items = items;
      this.changed.fire();
    }
  }

  getChildren(parent?: Group | ReviewItem): (Group | ReviewItem)[] {
    if (parent) {
      return "items" in parent ? parent.items : [];
    }
    const { items } = this;
    return [
      { title: "Open loops", items: items.filter((item) => !SETTLED.has(item.state)) },
      { title: "Acks", items: items.filter((item) => SETTLED.has(item.state)) },
    ].filter((group) => group.items.length > 0);
  }

  getTreeItem(node: Group | ReviewItem): vscode.TreeItem {
    if ("items" in node) {
      const group = new vscode.TreeItem(node.title, vscode.TreeItemCollapsibleState.Expanded);
      group.id = node.title;
      group.description = String(node.items.length);
      return group;
    }
    const row = new vscode.TreeItem([node.workspaceName, node.label].filter(Boolean).join(": "));
    const isPlain = node.state === "holding" || node.state === "finding";
    row.description = isPlain ? node.text : `${node.state}: ${node.text}`;
    row.tooltip = [node.lapse, node.text, node.by, node.id].filter(Boolean).join("\n");
    row.contextValue = node.state;
    row.iconPath = new vscode.ThemeIcon(ICONS[node.state] ?? "warning");
    if (node.uri) {
      const line = (node.line ?? 1) - 1;
      row.command = {
        title: "Open",
        command: "vscode.open",
        arguments: [vscode.Uri.parse(node.uri), { selection: new vscode.Range(line, 0, line, 0) }],
      };
    }
    return row;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.view.dispose();
    this.changed.dispose();
  }
}
