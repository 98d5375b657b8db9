import { PVSC_EXTENSION_ID, PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { findExecutables, probeServer } from "./executable.ts";

const INSTALL_INSTRUCTIONS =
  'In a clone of shapelint, run pip install ".[lsp]" with Python 3.15 or later, or set shapelint.path.';
const DOCUMENT_SELECTOR = [
  { language: "python", scheme: "file" },
  { language: "python", scheme: "untitled" },
  { language: "python", notebook: "jupyter-notebook" },
];

let client: LanguageClient | undefined;
let pendingRestart = Promise.resolve();

/** VS Code calls this only in a trusted workspace: see `untrustedWorkspaces` in package.json. */
export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("shapelint", { log: true });
  const python = vscode.extensions.getExtension(PVSC_EXTENSION_ID) && (await PythonExtension.api());
  // Restarts are serialized, so that two events in quick succession leave one server running.
  const restartServer = () =>
    (pendingRestart = pendingRestart
      .then(stopServer)
      .then(() => startServer(python, log))
      .catch((error) => log.error(error)));
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("shapelint.restart", restartServer),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("shapelint.path") && restartServer()),
    ...(python ? [python.environments.onDidChangeActiveEnvironmentPath(restartServer)] : []),
  );
  await restartServer();
}

export function deactivate(): Promise<void> {
  return pendingRestart.then(stopServer);
}

async function startServer(python: PythonExtension | undefined, log: vscode.LogOutputChannel): Promise<void> {
  let reason = "it is neither in the selected Python environment nor on PATH";
  for (const executable of await listCandidates(python)) {
    const failure = await probeServer(executable);
    if (failure === undefined) {
      log.info(`Starting ${executable} server`);
      const serverOptions = { command: executable, args: ["server"] };
      client = new LanguageClient("shapelint", serverOptions, { documentSelector: DOCUMENT_SELECTOR, outputChannel: log });
      return client.start();
    }
    log.error(failure);
    reason = "its server does not run, as the shapelint output channel shows";
  }
  void offerRetry(`Cannot start shapelint: ${reason}. ${INSTALL_INSTRUCTIONS}`);
}

async function stopServer(): Promise<void> {
  const stopping = client;
  client = undefined;
  if (stopping?.needsStop()) {
    await stopping.stop();
  }
}

/** Return the executables to try: the configured one, or else those that a search finds. */
async function listCandidates(python: PythonExtension | undefined): Promise<string[]> {
  const configuredPath = vscode.workspace.getConfiguration("shapelint").get<string>("path");
  if (configuredPath) {
    return [configuredPath];
  }
  const selection = python?.environments.getActiveEnvironmentPath(vscode.workspace.workspaceFolders?.[0]);
  const environment = selection && (await python?.environments.resolveEnvironment(selection));
  return findExecutables(environment?.executable.uri?.fsPath, process.env.PATH ?? "");
}

async function offerRetry(message: string): Promise<void> {
  if (await vscode.window.showErrorMessage(message, "Retry")) {
    await vscode.commands.executeCommand("shapelint.restart");
  }
}
