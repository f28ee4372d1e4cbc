// The language server's process: start it, restart it, and send it commands.

import * as vscode from "vscode";
import { LanguageClient, State } from "vscode-languageclient/node";
import { explainInstallation, findExecutable } from "./executable";
import { complete } from "./prompts";
import { type ReviewItem, reviewRequest, type Status, statusNotification } from "./protocol";

export class Server {
  private client: LanguageClient | undefined;
  private turn = Promise.resolve();

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly report: (status: Status | "starting" | "stopped") => void,
  ) {}

  /** One at a time, since two clients would register the same commands. */
  restart(): Promise<void> {
    this.turn = this.turn.then(async () => {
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

  private async start(): Promise<void> {
    const command = findExecutable();
    if (!command) {
      this.report("stopped");
      void explainInstallation();
      return;
    }
    const client = this.createClient(command);
    this.client = client;
    client.onNotification(statusNotification, this.report);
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
        documentSelector: [{ scheme: "file" }],
        outputChannel: this.log,
        initializationOptions: () => ({ reef: vscode.workspace.getConfiguration("reef") }),
        synchronize: { configurationSection: "reef" },
        middleware: {
          executeCommand: async (name, args) => {
            const completed = await complete(client, name, args);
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
