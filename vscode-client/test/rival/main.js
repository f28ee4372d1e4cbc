// Stands in for five extensions. It has their settings, and starts two real servers as they would.

const { execFileSync } = require("node:child_process");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const setting = (name) => vscode.workspace.getConfiguration().get(name);

function restarter(language, findProgram, args) {
  let client;
  let turn = Promise.resolve();
  return () => {
    turn = turn.then(async () => {
      await client?.dispose();
      const command = findProgram();
      execFileSync(command, ["--version"]);
      const options = {
        documentSelector: [{ scheme: "file", language }],
        initializationOptions: { settings: { lint: { enable: setting("ruff.lint.enable") } } },
      };
      client = new LanguageClient(language, { command, args }, options);
      await client.start();
    });
    return turn;
  };
}

exports.activate = async (context) => {
  const bundled = context.asAbsolutePath("bundled/libs/bin/ruff");
  const ruff = restarter("python", () => setting("ruff.path")[0] ?? bundled, ["server"]);
  const clangd = restarter("c", () => setting("clangd.path"), []);
  vscode.workspace.onDidChangeConfiguration(
    (event) => event.affectsConfiguration("ruff") && ruff(),
  );
  vscode.commands.registerCommand("clangd.restart", clangd);
  await Promise.all([ruff(), clangd()]);
};
