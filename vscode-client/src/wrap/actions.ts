// Reef's code actions on a wrapped server's diagnostics.
// They are fetched by a command, and not through that server's extension. So Reef can ask for the
// reason; and rust-analyzer's extension would drop its whole menu for one action with a command.

import * as vscode from "vscode";
import type { Prompts } from "../prompts";
import type { Preview } from "../protocol";

const LIST = /^reef\.wrap\.\w+\.actions$/;
const DECIDE = "reef.client.wrapped";

interface Offered {
  title: string;
  command: { command: string; arguments: unknown[] };
}

export function showWrappedActions(prompts: Prompts): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.languages.registerCodeActionsProvider(
      [{ scheme: "file" }, { scheme: "vscode-notebook-cell" }],
      { provideCodeActions },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
    vscode.commands.registerCommand(DECIDE, async (id: string, args: unknown[]) => {
      const preview = (target: unknown) => call<Preview>(id.replace(/\w+$/, "preview"), target);
      const completed = await prompts.complete(id, args, preview);
      return completed && call(id, ...completed);
    }),
  );
}

async function provideCodeActions(
  document: vscode.TextDocument,
  { start, end }: vscode.Range,
): Promise<vscode.CodeAction[]> {
  const plain = ({ line, character }: vscode.Position) => ({ line, character });
  const params = {
    textDocument: { uri: document.uri.toString() },
    range: { start: plain(start), end: plain(end) },
  };
  const ids = (await vscode.commands.getCommands(true)).filter((id) => LIST.test(id));
  const lists = await Promise.all(ids.map((id) => call<Offered[]>(id, params)));
  return lists
    .flatMap((list) => list ?? [])
    .map(({ title, command }) => {
      const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
      action.command = { title, command: DECIDE, arguments: [command.command, command.arguments] };
      return action;
    });
}

/** The wrapper shows each failure itself. */
function call<T>(id: string, ...args: unknown[]): Thenable<T | undefined> {
  return vscode.commands.executeCommand<T>(id, ...args).then(undefined, () => undefined);
}
