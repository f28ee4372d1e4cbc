// Reef for VS Code. It asks and displays; every rule is in the server.

import * as vscode from "vscode";
import { watchForOverlap } from "./overlap";
import { askTrust } from "./prompts";
import type { ReviewItem } from "./protocol";
import { ReviewView } from "./review";
import { Server } from "./server";
import { StatusItem } from "./status";

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("Reef", { log: true });
  const item = new StatusItem();
  const view = new ReviewView(() => server.review());
  const server: Server = new Server(log, (status) => {
    if (status === "starting") {
      item.showStarting();
    } else if (status === "stopped") {
      item.showStopped();
    } else {
      item.show(status);
    }
    view.refresh();
  });
  running = server;
  context.subscriptions.push(
    log,
    item,
    view,
    watchForOverlap(context.workspaceState),
    vscode.workspace.onDidSaveTextDocument(() => view.refresh()), // its rows name lines
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("reef.path")) {
        await server.restart();
      }
    }),
    // The prefix keeps these ids apart from the server's, which the client registers too.
    ...Object.entries(commands(server)).map(([name, handler]) =>
      vscode.commands.registerCommand(`reef.client.${name}`, handler),
    ),
  );
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

function commands(server: Server): Record<string, (row: ReviewItem) => PromiseLike<void>> {
  return {
    restart: () => server.restart(),
    recheck: () => server.run("reef.recheck"),
    verify: () => {
      const uri = vscode.window.activeTextEditor?.document.uri;
      return server.run("reef.verify", ...(uri?.scheme === "file" ? [uri.toString()] : []));
    },
    trust: async (row?: ReviewItem) => {
      const folder = await askTrust(row?.workspace);
      if (folder) {
        await server.run("reef.trust", folder);
      }
    },
    toggleAcks: () => {
      const settings = vscode.workspace.getConfiguration("reef");
      const everywhere = settings.inspect("showAcks")?.workspaceValue === undefined;
      return settings.update("showAcks", !settings.get("showAcks"), everywhere);
    },
    ack: (row) => server.run("reef.ack", row.target),
    unack: (row) => server.run("reef.unack", row.target),
    reject: (row) => server.run("reef.unack", row.target),
    renew: (row) => server.run("reef.renew", row.target),
    approve: (row) => server.run("reef.approve", row.target),
  };
}
