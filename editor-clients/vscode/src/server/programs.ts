/** Finding and running other programs. */

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { accessSync, constants, lstatSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, win32 } from "node:path";
import { createInterface } from "node:readline";

/** On Windows, the Store's Python is an app alias: a link that runs, but that cannot be followed. */
export function isProgram(path: string, platform = process.platform): boolean {
  try {
    if (platform === "win32") return !lstatSync(path).isDirectory();
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** A full path, or a name on the PATH. Nothing is looked up in the current folder, which may be a stranger's. */
export function findProgram(given: string): string | undefined {
  const name = given.replace(/^~(?=[/\\])/, homedir);
  const folders = /[/\\]/.test(name) ? [] : (process.env.PATH ?? "").split(delimiter);
  return [name, ...folders.map((folder) => join(folder, name))]
    .filter((path) => isAbsolute(path))
    .flatMap((path) => (process.platform === "win32" ? [`${path}.exe`, path] : [path]))
    .find((path) => isProgram(path));
}

/** The program's output. If it fails, the error is the last line that it wrote to standard error. */
export function run(program: string, args: string[], onLine?: (line: string) => void, fine = [0]): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd: homedir(), stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
    let output = "";
    let lastLine = `${program} failed.`;
    child.stdout.setEncoding("utf8").on("data", (text: string) => (output += text));
    createInterface(child.stderr).on("line", (line) => {
      lastLine = line.trim() || lastLine;
      onLine?.(line);
    });
    child.on("error", reject).on("close", (code) => {
      if (code !== null && fine.includes(code)) resolve(output.trim());
      else reject(new Error(lastLine));
    });
  });
}

/** For the server's environment. On Windows, the editor's storage is too deep for the longest paths in torch. */
export function serverFolder(storage: string, platform = process.platform, local = process.env.LOCALAPPDATA): string {
  const mark = createHash("sha256").update(storage).digest("hex").slice(0, 6); // one for each editor and profile
  return platform === "win32" && local ? win32.join(local, "fgt", mark) : join(storage, "server");
}
