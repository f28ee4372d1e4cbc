// Ask for what a command lacks. The server judges the answers.

import * as vscode from "vscode";
import type { Preview, Watch } from "./protocol";
import { asText } from "./text";

const SCOPES = {
  default: "whichever suits the rule",
  statement: "lapses when the flagged statement changes",
  flow: "lapses when it changes, or anything that reaches it",
  function: "as flow, and anything in its function",
};
const LISTED = 12;

export interface Judge {
  /** What is wrong with an expiry, if anything. */
  checkExpiry(text: string): Promise<string | null>;
  /** Of the workspace that has this URI. Empty while there is only one. */
  nameOf(uri: string): string;
}

export class Prompts {
  /** The reason of the last ack that was given up on at a later question. */
  private unused = { about: "", reason: "" };

  constructor(private readonly judge: Judge) {}

  /** The command's full arguments, or undefined if the user backed out. */
  async complete(
    command: string,
    args: unknown[],
    previewOf: (target: unknown) => PromiseLike<Preview | undefined>,
  ): Promise<unknown[] | undefined> {
    if (!/\.ack(WithOptions)?$/.test(command) || args.length !== 1) {
      return args;
    }
    // Its target names the code as it is now, so that an edit behind the prompt is not acked.
    const preview = await previewOf(args[0]);
    if (!preview) {
      return undefined;
    }
    const { ids, workspace, uri } = preview.target;
    const about = JSON.stringify([workspace ?? uri, ids]);
    const name = this.judge.nameOf(workspace ?? uri ?? "");
    const reason = await vscode.window.showInputBox({
      title: name ? `Acknowledge in ${name}` : "Acknowledge",
      value: this.unused.about === about ? this.unused.reason : preview.reason,
      prompt:
        "Why is this code fine as it stands? The reason is committed with the ack. " +
        describe(preview.watches.default),
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() ? undefined : "An ack needs a reason."),
    });
    if (reason === undefined) {
      return undefined;
    }
    const options = command.endsWith("WithOptions") ? await this.askOptions(preview) : {};
    this.unused = { about: options ? "" : about, reason };
    return options && [preview.target, reason, options];
  }

  private async askOptions({
    watches,
  }: Preview): Promise<{ scope?: string; expires?: string } | undefined> {
    const picked = await vscode.window.showQuickPick(
      Object.entries(SCOPES).map(([label, description]) => ({
        label,
        description,
        detail: describe(watches[label]),
      })),
      { title: "Scope", ignoreFocusOut: true },
    );
    if (!picked) {
      return undefined;
    }
    const expires = await vscode.window.showInputBox({
      title: "Expiry",
      prompt:
        "A date such as 2027-01-31, a span such as 90d, or never. Empty keeps a lapsed ack's.",
      ignoreFocusOut: true,
      validateInput: (text) => this.judge.checkExpiry(text),
    });
    const scope = picked.label === "default" ? undefined : picked.label;
    return expires === undefined ? undefined : { scope, expires };
  }
}

function describe(watches: Watch[] = []): string {
  const places = watches.flatMap((watch) => watch.places);
  const lines = places.map(({ path, line, endLine, code, label }) => {
    const more = endLine > line ? `-${endLine}` : "";
    return `${path}:${line}${more} ${(code || label).slice(0, 60)}`;
  });
  const unfollowed = watches.flatMap((watch) => watch.unfollowed);
  return asText(listed("It watches", lines) + listed(" Reef cannot follow", unfollowed));
}

function listed(lead: string, items: string[]): string {
  const distinct = [...new Set(items)];
  const more = distinct.length > LISTED ? ` · and ${distinct.length - LISTED} more` : "";
  return distinct.length > 0 ? `${lead}: ${distinct.slice(0, LISTED).join(" · ")}${more}.` : "";
}
