// The language server's process: start it, restart it, and send it commands.

import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient, State, type StaticFeature } from "vscode-languageclient/node";
import type { Installer } from "./installer";
import { type Judge, Prompts } from "./prompts";
import {
  checkTermsRequest,
  previewRequest,
  type ReviewItem,
  reviewRequest,
  type Status,
  statusNotification,
} from "./protocol";
import { asText } from "./text";

/** The extension asks for trust with a button, so the server need not ask for a command. */
const ASKS_FOR_TRUST: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { reefAsksForTrust: true };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

export class Server implements Judge {
  readonly prompts = new Prompts(this);
  private workspaces: Status["workspaces"] = [];
  private client: LanguageClient | undefined;
  private turn = Promise.resolve();

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly installer: Installer,
    private readonly report: (status: Status | "starting" | "stopped") => void,
  ) {}

  /** One at a time, since two clients would register the same commands. */
  restart(): Promise<void> {
    this.turn = this.turn
      .catch(() => {})
      .then(async () => {
        await this.stop();
        await this.start();
      });
    return this.turn;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error) => this.log.warn(String(error)));
  }

  async run(command: string, ...args: unknown[]): Promise<void> {
    if (this.client?.isRunning()) {
      await vscode.commands.executeCommand(command, ...args);
    } else {
      void vscode.window.showErrorMessage("Reef is not running. Use “Reef: Restart the Server”.");
    }
  }

  async review(): Promise<ReviewItem[]> {
    return this.client?.isRunning() ? (await this.client.sendRequest(reviewRequest)).items : [];
  }

  async checkExpiry(expires: string): Promise<string | null> {
    const client = this.client?.isRunning() ? this.client : undefined;
    return (await client?.sendRequest(checkTermsRequest, { expires }))?.problem ?? null;
  }

  nameOf(uri: string): string {
    // Unlike its `path`, this has the drive in one letter case.
    const folderOf = (text: string) => path.join(vscode.Uri.parse(text).fsPath, path.sep);
    const around = this.workspaces.filter((it) => folderOf(uri).startsWith(folderOf(it.workspace)));
    return around.sort((a, b) => b.workspace.length - a.workspace.length)[0]?.name ?? "";
  }

  private async start(): Promise<void> {
    const command = await this.installer.obtain();
    if (!command) {
      this.report("stopped");
      return;
    }
    const client = this.createClient(command);
    this.client = client;
    client.registerFeature(ASKS_FOR_TRUST);
    client.onNotification(statusNotification, (status) => {
      this.workspaces = status.workspaces;
      this.report(status);
    });
    client.onDidChangeState(({ newState }) => {
      if (newState !== State.Running) {
        this.report(newState === State.Starting ? "starting" : "stopped");
      }
    });
    await client.start().catch(() => this.report("stopped")); // the client has shown the cause
  }

  private createClient(command: string): LanguageClient {
    const client: LanguageClient = new LanguageClient(
      "reef",
      "Reef",
      { command, args: ["lsp"] },
      {
        documentSelector: [{ scheme: "file" }, { scheme: "vscode-notebook-cell" }],
        outputChannel: this.log,
        initializationOptions: () => ({ reef: vscode.workspace.getConfiguration("reef") }),
        synchronize: { configurationSection: "reef" },
        middleware: {
          executeCommand: async (name, args) => {
            const completed = await this.prompts.complete(name, args, (target) =>
              client
                .sendRequest(previewRequest, { target })
                .catch(
                  (error) => void vscode.window.showErrorMessage(`Reef: ${asText(error.message)}`),
                ),
            );
            // The server shows each failure itself, and the usual path would show it again.
            const params = { command: name, arguments: completed };
            return (
              completed &&
              client
                .sendRequest("workspace/executeCommand", params)
                .catch((error) => this.log.warn(`${name}: ${error}`))
            );
          },
        },
      },
    );
    return client;
  }
}
