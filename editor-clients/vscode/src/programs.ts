/** Finding and running other programs. */

import { spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";

function isProgram(path: string): boolean {
  try {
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
    .find(isProgram);
}

/** The program's output. If it fails, the error is the last line that it wrote to standard error. */
export function run(program: string, args: string[], onLine?: (line: string) => void): Promise<string> {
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
      if (code === 0) resolve(output.trim());
      else reject(new Error(lastLine));
    });
  });
}
