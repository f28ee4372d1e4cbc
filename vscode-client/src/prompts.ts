// Ask for what a command lacks. The server judges the answers.

import * as vscode from "vscode";

/** The command's full arguments, or undefined if the user backed out. */
export async function complete(command: string, args: unknown[]): Promise<unknown[] | undefined> {
  const withOptions = command === "reef.ackWithOptions";
  if ((command !== "reef.ack" && !withOptions) || args.length !== 1) {
    return args;
  }
  const reason = await vscode.window.showInputBox({
    title: "Acknowledge",
    prompt: "Why is this code fine as it stands? The reason is committed with the ack.",
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : "An ack needs a reason."),
  });
  if (reason === undefined) {
    return undefined;
  }
  const options = withOptions ? await askOptions() : {};
  return options && [args[0], reason, options];
}

async function askOptions(): Promise<{ scope?: string; expires?: string } | undefined> {
  const picked = await vscode.window.showQuickPick(
    [
      { label: "default", description: "whichever suits the rule" },
      { label: "statement", description: "lapses when the flagged statement changes" },
      { label: "function", description: "lapses when anything in its function changes" },
    ],
    { title: "Scope", ignoreFocusOut: true },
  );
  if (!picked) {
    return undefined;
  }
  const expires = await vscode.window.showInputBox({
    title: "Expiry",
    prompt: "A date such as 2027-01-31, a span such as 90d, or nothing for never.",
    ignoreFocusOut: true,
  });
  const scope = picked.label === "default" ? undefined : picked.label;
  return expires === undefined ? undefined : { scope, expires };
}

/** The folder whose analyzers the user agrees to run. */
export async function askTrust(known?: string): Promise<string | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const uri = known
    ? vscode.Uri.parse(known)
    : folders.length > 1
      ? (await vscode.window.showWorkspaceFolderPick())?.uri
      : (folders[0]?.uri ?? vscode.window.activeTextEditor?.document.uri);
  const agreed =
    uri &&
    (await vscode.window.showWarningMessage(
      `Let Reef run the analyzers of ${uri.fsPath}?`,
      {
        modal: true,
        detail: "They execute the project's plugins and the commands in its .reef/config.toml.",
      },
      "Trust",
    ));
  return agreed ? uri.toString() : undefined;
}
