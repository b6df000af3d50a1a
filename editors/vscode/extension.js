// Starts `bsm lsp`, which does all but the highlighting.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
exports.activate = async () => {
  const command = vscode.workspace.getConfiguration("bsm").get("path", "bsm");
  client = new LanguageClient("bsm", { command, args: ["lsp"] }, { documentSelector: [{ language: "bsm" }] });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`Can't run "${command} lsp". Install bsm, or set "bsm.path".`);
  }
};

/** @returns {Promise<void> | undefined} */
exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
