// Starts `gitmem lsp`, which does all the work.
const os = require("node:os");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

// The protocol cannot ask for a text, so other editors open a draft. This one has an input box.
async function executeCommand(command, args, next) {
  if (command !== "gitmem.remember") {
    return next(command, args);
  }
  const note = await vscode.window.showInputBox({
    prompt: "What should the next reader of this code know?",
    ignoreFocusOut: true,
  });
  return note ? next(command, [...args, note]) : undefined;
}

async function activate() {
  const program = vscode.workspace.getConfiguration("gitmem").get("path");
  // Not in the workspace: Windows looks for a program in the current folder first.
  const server = { command: program, args: ["lsp"], options: { cwd: os.homedir() } };
  client = new LanguageClient("gitmem", server, {
    documentSelector: [{ scheme: "file" }],
    middleware: { executeCommand },
  });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(
      `gitmem: cannot run "${program} lsp"; install gitmem, or set gitmem.path to its full path`,
    );
  }
}

function deactivate() {
  return client?.isRunning() ? client.stop() : undefined;
}

module.exports = { activate, deactivate };
