"use strict";

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function stop() {
    const running = client;
    client = undefined;
    if (running?.isRunning()) await running.dispose();
}

async function start(files, outputChannel) {
    await stop();
    const command = vscode.workspace.getConfiguration("jade").get("path");
    client = new LanguageClient("jade", "Jade", { command, args: ["lsp"] }, {
        documentSelector: [{ language: "jdl", scheme: "file" }, { language: "jdl", scheme: "untitled" }],
        synchronize: { fileEvents: files },
        outputChannel,
    });
    try {
        await client.start();
    } catch {
        vscode.window.showErrorMessage(`Cannot start "${command} lsp". Put jadec on the PATH, or set jade.path.`);
    }
}

exports.activate = (context) => {
    const files = vscode.workspace.createFileSystemWatcher("**/{*.jdl,jade.toml}");
    const outputChannel = vscode.window.createOutputChannel("Jade");
    const restart = () => start(files, outputChannel);
    context.subscriptions.push(
        files,
        outputChannel,
        vscode.commands.registerCommand("jade.restart", restart),
        vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("jade.path") && restart()),
    );
    return restart();
};

exports.deactivate = stop;
