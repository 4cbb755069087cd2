/** Where the server program is, and installing it from the wheel inside this extension. */

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { Reported } from "../notices";
import { findProgram, run, serverFolder } from "./programs";
import { serverPath } from "./settings";

const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];

async function findPython(): Promise<string> {
  for (const python of PYTHONS.flatMap((name) => findProgram(name) ?? [])) {
    const reply = await run(python, ["-I", "-c", "import sys; print(sys.version_info >= (3, 11))"]).catch(() => "");
    if (reply === "True") return python;
  }
  throw new Error("The server needs Python 3.11 or later on the PATH; install it, restart the editor, and try again.");
}

export class Installation {
  private readonly bundle: string;
  private readonly folder: string;
  /** Holds the hash of the wheel that was installed. It is written last, so it also says that nothing is missing. */
  private readonly stamp: string;
  private running?: Promise<void>;

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.bundle = context.asAbsolutePath(join("dist", "server"));
    this.folder = serverFolder(context.globalStorageUri.fsPath);
    this.stamp = join(this.folder, "installed");
  }

  /** Undefined if there is none. One that an earlier version of the extension installed does not count. */
  find(): string | undefined {
    const given = serverPath();
    if (!given) return this.own() ?? findProgram("fgt-lsp");
    const program = findProgram(given);
    if (!program) throw new Error(`There is no program ${given}; set fgt.serverPath to a full path, or clear it.`);
    return program;
  }

  /** States the size, asks, and installs. `beforehand` runs once the user has agreed. */
  install(beforehand?: () => Promise<void>): Promise<void> {
    return (this.running ??= this.askAndInstall(beforehand).finally(() => (this.running = undefined)));
  }

  private own(): string | undefined {
    const isCurrent = fs.existsSync(this.stamp) && fs.readFileSync(this.stamp, "utf8") === this.hash();
    const programs = join(this.folder, process.platform === "win32" ? "Scripts" : "bin");
    return isCurrent ? findProgram(join(programs, "fgt-lsp")) : undefined;
  }

  private wheel(): string {
    return join(this.bundle, fs.readdirSync(this.bundle).find((name) => name.endsWith(".whl")) ?? "");
  }

  private hash(): string {
    return createHash("sha256").update(fs.readFileSync(this.wheel())).digest("hex");
  }

  private async askAndInstall(beforehand?: () => Promise<void>): Promise<void> {
    const python = await findPython();
    const args = ["-I", "-X", "utf8", join(this.bundle, "install.py"), this.folder, "--source", this.wheel()];
    args.push("--constraints", join(this.bundle, "constraints.txt"));
    const detail = await run(python, [...args, "--plan"]);
    if (!(await vscode.window.showInformationMessage("Install the FGT server?", { modal: true, detail }, "Install"))) {
      throw new Reported('The server is not installed; run "FGT: Install the server".');
    }
    await beforehand?.();
    fs.rmSync(this.stamp, { force: true });
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing the FGT server" };
    await vscode.window.withProgress(options, (progress) =>
      run(python, args, (line) => {
        this.log.info(line);
        if (line.startsWith("Installing collected")) progress.report({ message: "unpacking" });
        const name = /^Collecting ([\w-]+)/.exec(line)?.[1];
        if (name) progress.report({ message: `fetching ${name}` });
      }),
    );
    fs.writeFileSync(this.stamp, this.hash());
  }
}
