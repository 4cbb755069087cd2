/** What `fgt doctor` and `fgt index --list` tell on the command line. */

import { dirname, join } from "node:path";
import * as vscode from "vscode";
import { plain } from "../chunks";
import type { Installation } from "./installation";
import { messageOf } from "../notices";
import { findProgram, run } from "./programs";
import type { Status } from "./protocol";
import type { Server } from "./server";
import { serverSettings } from "./settings";

export async function showSkipped(server: Server): Promise<void> {
  const { skipped } = await server.execute<Status>("fgt.status");
  const items = skipped.map(({ path, reason }) => ({ label: plain(path), description: plain(reason) }));
  const placeHolder = items.length ? "Besides what git ignores" : "Only what git ignores is left out";
  await vscode.window.showQuickPick(items, { title: "Skipped files", placeHolder, matchOnDescription: true });
}

/** The program lies beside the server, and gets the same settings. It exits with 1 if it finds a problem. */
export async function checkSetup(installation: Installation, log: vscode.LogOutputChannel): Promise<void> {
  const server = installation.find();
  const program = server && findProgram(join(dirname(server), "fgt"));
  if (!program) throw new Error('There is no program fgt beside the server; run "FGT: Install the server".');
  const roots = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => `--root=${uri.fsPath}`);
  const settings = Object.entries(serverSettings()).map(([key, value]) => `--set=${key}=${JSON.stringify(value)}`);
  const options = { location: vscode.ProgressLocation.Notification, title: "FGT: Checking the setup…" };
  const report = await vscode.window.withProgress(options, () =>
    run(program, ["doctor", ...roots, ...settings], undefined, [0, 1]),
  );
  log.info(report.split("\n").map(messageOf).join("\n"));
  log.show();
}
