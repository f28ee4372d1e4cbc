// Ask for what a command lacks. The server judges the answers.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { checkTermsRequest, type Preview, previewRequest, type Watch } from "./protocol";

const SCOPES = {
  default: "whichever suits the rule",
  statement: "lapses when the flagged statement changes",
  flow: "lapses when it changes, or anything that reaches it",
  function: "as flow, and anything in its function",
};
const LISTED = 12;

/** The command's full arguments, or undefined if the user backed out. */
export async function complete(
  client: LanguageClient,
  command: string,
  args: unknown[],
): Promise<unknown[] | undefined> {
  const withOptions = command === "reef.ackWithOptions";
  if ((command !== "reef.ack" && !withOptions) || args.length !== 1) {
    return args;
  }
  // Its target names the code as it is now, so that an edit behind the prompt is not acked.
  const preview = await client
    .sendRequest(previewRequest, { target: args[0] })
    .catch((error) => void vscode.window.showErrorMessage(`Reef: ${asText(error.message)}`));
  if (!preview) {
    return undefined;
  }
  const reason = await vscode.window.showInputBox({
    title: "Acknowledge",
    value: preview.reason,
    prompt:
      "Why is this code fine as it stands? The reason is committed with the ack. " +
      describe(preview.watches.default),
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : "An ack needs a reason."),
  });
  if (reason === undefined) {
    return undefined;
  }
  const options = withOptions ? await askOptions(client, preview) : {};
  return options && [preview.target, reason, options];
}

async function askOptions(
  client: LanguageClient,
  { watches }: Preview,
): Promise<{ scope?: string; expires?: string } | undefined> {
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
    prompt: "A date such as 2027-01-31, a span such as 90d, or never. Empty keeps a lapsed ack's.",
    ignoreFocusOut: true,
    validateInput: async (text) =>
      (await client.sendRequest(checkTermsRequest, { expires: text })).problem,
  });
  const scope = picked.label === "default" ? undefined : picked.label;
  return expires === undefined ? undefined : { scope, expires };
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

/** VS Code makes links and icons of these, and the text comes from the repository. */
function asText(text: string): string {
  return text.replaceAll("](", "] (").replaceAll("$(", "$ (");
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
