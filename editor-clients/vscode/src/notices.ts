import * as vscode from "vscode";

/** A failure of which the user has been told, or that they chose. */
export class Reported extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** VS Code makes links, even to commands, of "[text](target)" in a notice, and a file's name can spell that. */
export function unlinked(text: string): string {
  return text.replaceAll("](", "] (");
}

/** `steps` maps a button's title to one of our commands. */
export function complain(message: string, steps: Record<string, string> = {}): void {
  void vscode.window.showErrorMessage(`FGT: ${unlinked(message)}`, ...Object.keys(steps)).then(async (choice) => {
    const command = choice && steps[choice];
    if (command) await vscode.commands.executeCommand(command);
  });
}
