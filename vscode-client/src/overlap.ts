// Unless its server is wrapped, Reef cannot hide another extension's copy of a finding,
// so an ack would seem to do nothing.

import * as vscode from "vscode";

const RIVALS = [
  { source: "ruff", name: "Ruff", setting: "ruff.lint.enable", off: false },
  {
    source: "eslint",
    name: "ESLint",
    // Unlike `eslint.enable`, this leaves its formatting on.
    setting: "eslint.rules.customizations",
    off: [{ rule: "*", severity: "off" }],
  },
];

export function watchForOverlap(
  memory: vscode.Memento,
  isWrapped: (source: string) => boolean,
): vscode.Disposable {
  return vscode.languages.onDidChangeDiagnostics(({ uris }) => {
    for (const rival of RIVALS) {
      const key = `offered.${rival.source}`;
      if (
        !memory.get(key) &&
        uris.some((uri) => isReportedTwice(uri, rival.source)) &&
        !isWrapped(rival.source)
      ) {
        void memory.update(key, true);
        void offer(rival);
      }
    }
  });
}

function isReportedTwice(uri: vscode.Uri, source: string): boolean {
  const sources = vscode.languages.getDiagnostics(uri).map((each) => each.source?.toLowerCase());
  return sources.includes(source) && sources.includes(`reef/${source}`);
}

async function offer({ source, name, setting, off }: (typeof RIVALS)[number]): Promise<void> {
  const turnOff = `Turn Off ${name}'s Diagnostics`;
  const mute = "Mute in Reef";
  const choice = await vscode.window.showWarningMessage(
    `The ${name} extension shows the same findings as Reef, and its copy stays after an ack.`,
    turnOff,
    mute,
  );
  const settings = vscode.workspace.getConfiguration();
  const everywhere = !vscode.workspace.workspaceFolders;
  if (choice === turnOff) {
    await settings.update(setting, off, everywhere);
  } else if (choice === mute) {
    await settings.update("reef.mute", [...settings.get("reef.mute", []), source], everywhere);
  }
}
