// What the user sees when there is no `reef`, or the extension's own is out of date.

import * as path from "node:path";
import * as vscode from "vscode";
import { Environment, findPython } from "./environment";
import { chosenPath, findExecutable } from "./executable";
import { asText } from "./text";

const TRY_AGAIN = "Try Again";

export class Installer {
  private readonly environment: Environment;
  private installing: Promise<boolean> | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.environment = new Environment(context);
    context.environmentVariableCollection.description = "Adds the `reef` command to `PATH`.";
  }

  /** The command to start. Without one the user is told, and an answer restarts the server. */
  async obtain(): Promise<string | undefined> {
    const isOwn = () => findExecutable(this.context) === this.environment.reef;
    if (this.environment.reef && isOwn() && !(await this.environment.isReady())) {
      await this.install(); // if that fails, the older one still serves
    }
    const reef = findExecutable(this.context);
    const terminals = this.context.environmentVariableCollection;
    if (reef && isOwn()) {
      terminals.append("PATH", path.delimiter + path.dirname(reef));
    } else {
      terminals.clear();
    }
    if (!reef) {
      void this.offer();
    }
    return reef;
  }

  private async offer(): Promise<void> {
    const chosen = chosenPath();
    const choice = await (chosen
      ? vscode.window.showErrorMessage(
          asText(
            `Reef cannot start: the setting reef.path names ${chosen}, which is not an executable file.`,
          ),
          "Open Settings",
          TRY_AGAIN,
        )
      : vscode.window.showErrorMessage(
          "The reef command was not found. Install it into an environment of the extension's " +
            "own? pip downloads the packages that it needs.",
          "Install",
          "Open Settings",
        ));
    if (choice === "Open Settings") {
      await vscode.commands.executeCommand("workbench.action.openSettings", "reef.path");
    } else if (choice === TRY_AGAIN) {
      await restart();
    } else if (choice) {
      await this.installAndStart();
    }
  }

  private async installAndStart(): Promise<void> {
    // Another window may have installed it since the question was put.
    if ((await this.environment.isReady()) || (await this.install())) {
      await restart();
    }
  }

  private install(): Promise<boolean> {
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: "Installing Reef",
      cancellable: true,
    };
    this.installing ??= Promise.resolve(
      vscode.window.withProgress(options, (progress, token) => this.attempt(progress, token)),
    ).finally(() => {
      this.installing = undefined;
    });
    return this.installing;
  }

  private async attempt(
    progress: vscode.Progress<{ message: string }>,
    token: vscode.CancellationToken,
  ): Promise<boolean> {
    const cancel = new AbortController();
    token.onCancellationRequested(() => cancel.abort());
    progress.report({ message: "Looking for Python" });
    const python = await findPython();
    if (!python) {
      void this.explain(
        "Reef needs Python 3.11 or later with its venv module, and found none on PATH. Install " +
          "one (on Debian and Ubuntu, also python3-venv), or name it in the user setting " +
          "python.defaultInterpreterPath.",
      );
      return false;
    }
    try {
      await this.environment.install(python, cancel.signal, (line) => {
        this.log.info(line);
        const step =
          /^(Making an environment|Collecting [\w.-]+|Installing collected packages)/.exec(line);
        if (step) progress.report({ message: step[0] });
      });
      return true;
    } catch (error) {
      if (!cancel.signal.aborted) {
        const cause = (error as Error).message;
        void this.explain(`Reef could not be installed with ${python}. ${cause}`, "Show the Log");
      }
      return false;
    }
  }

  private async explain(message: string, ...more: string[]): Promise<void> {
    const choice = await vscode.window.showErrorMessage(asText(message), TRY_AGAIN, ...more);
    if (choice === TRY_AGAIN) {
      await this.installAndStart();
    } else if (choice) {
      this.log.show();
    }
  }
}

function restart(): Thenable<void> {
  return vscode.commands.executeCommand("reef.client.restart");
}
