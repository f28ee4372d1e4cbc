// Stands in for the Ruff extension: it reports on any document that imports os.

const vscode = require("vscode");

exports.activate = () => {
  const collection = vscode.languages.createDiagnosticCollection();
  vscode.workspace.onDidChangeTextDocument(({ document }) => {
    const diagnostic = new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), "A second copy");
    diagnostic.source = "Ruff";
    collection.set(document.uri, document.getText().includes("import os") ? [diagnostic] : []);
  });
  vscode.workspace.onDidChangeConfiguration(() => {
    if (!vscode.workspace.getConfiguration("ruff").get("lint.enable")) collection.clear();
  });
};
