// Reef for VS Code. It asks and displays; every rule is in the server.

import * as vscode from "vscode";
import { Installer } from "./installer";
import { watchForOverlap } from "./overlap";
import type { ReviewItem } from "./protocol";
import { ReviewView } from "./review";
import { Server } from "./server";
import { StatusItem } from "./status";
import { Trust } from "./trust";
import { showWrappedActions } from "./wrap/actions";
import { Wrapping } from "./wrap/offer";

const DOUBLE_CLICK_MS = 700;

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("Reef", { log: true });
  const item = new StatusItem();
  const view = new ReviewView(() => server.review());
  const trust = new Trust((workspace) => server.run("reef.trust", workspace));
  const wrapping = new Wrapping(context, log);
  const server: Server = new Server(log, new Installer(context, log), (status) => {
    if (status === "starting") {
      item.showStarting();
      wrapping.start();
    } else if (status === "stopped") {
      item.showStopped();
    } else {
      item.show(status);
      trust.notice(status);
    }
    view.refresh();
  });
  running = server;
  context.subscriptions.push(
    log,
    item,
    view,
    showWrappedActions(server.prompts),
    // No event says that an extension has become active, but one of these follows.
    vscode.languages.onDidChangeDiagnostics(() => wrapping.offer()),
    vscode.window.onDidChangeActiveTextEditor(() => wrapping.offer()),
    watchForOverlap(context.workspaceState, (source) => wrapping.covers(source)),
    vscode.workspace.onDidSaveTextDocument(() => view.refresh()), // its rows name lines
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("reef.path")) {
        await server.restart();
      }
    }),
    // The prefix keeps these ids apart from the server's, which the client registers too.
    ...Object.entries(commands(server, trust, wrapping)).map(([name, handler]) =>
      vscode.commands.registerCommand(`reef.client.${name}`, handler),
    ),
  );
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

function commands(
  server: Server,
  trust: Trust,
  wrapping: Wrapping,
): Record<string, (row: ReviewItem) => PromiseLike<void>> {
  // By a double click's second half, another row may have moved under the pointer.
  let lastClick = 0;
  const decide = (command: string) => async (row: ReviewItem) => {
    if (Date.now() - lastClick > DOUBLE_CLICK_MS) {
      lastClick = Date.now();
      await server.run(command, row.target);
    }
  };
  return {
    restart: () => server.restart(),
    recheck: () => server.run("reef.recheck"),
    verify: () => {
      const uri = vscode.window.activeTextEditor?.document.uri;
      const isChecked = uri?.scheme === "file" || uri?.scheme === "vscode-notebook-cell";
      return server.run("reef.verify", ...(isChecked ? [uri.toString()] : []));
    },
    trust: (row?: ReviewItem) => trust.askNow(row?.workspace),
    wrap: () => wrapping.wrap(),
    unwrap: () => wrapping.unwrap(),
    toggleAcks: () => {
      const settings = vscode.workspace.getConfiguration("reef");
      const everywhere = settings.inspect("showAcks")?.workspaceValue === undefined;
      return settings.update("showAcks", !settings.get("showAcks"), everywhere);
    },
    ack: decide("reef.ack"),
    unack: decide("reef.unack"),
    reject: decide("reef.unack"),
    renew: decide("reef.renew"),
    approve: decide("reef.approve"),
  };
}
