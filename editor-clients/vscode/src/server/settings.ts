import * as vscode from "vscode";
import manifest from "../../package.json";

const SECTION = "fgt";
const SERVER_PATH = "serverPath";

/** Only what the user set, since a default sent from here would override their config.toml and .fgt.toml. */
function chosen(key: string, scope: string): unknown {
  const values = vscode.workspace.getConfiguration(SECTION).inspect(key);
  const mayWorkspaceSet = scope !== "machine";
  return (mayWorkspaceSet ? values?.workspaceValue : undefined) ?? values?.globalValue;
}

export function serverSettings(): Record<string, unknown> {
  const entries = Object.entries(manifest.contributes.configuration.properties).map(([name, { scope }]) => {
    const key = name.slice(SECTION.length + 1);
    return [key, chosen(key, scope)] as const;
  });
  return Object.fromEntries(entries.filter(([key, value]) => key !== SERVER_PATH && (value ?? "") !== ""));
}

export function serverPath(): string {
  const value = chosen(SERVER_PATH, "machine");
  return typeof value === "string" ? value.trim() : "";
}

/** Takes keys out of the user's settings. Some may be `left`, as when settings.json has unsaved changes. */
export async function remove(keys: string[]): Promise<{ removed: string[]; left: string[] }> {
  const isSet = (key: string): boolean => (chosen(key, "machine") ?? "") !== "";
  const before = keys.filter(isSet);
  // A remote window can write only the remote's settings. An empty value there hides one in the local settings.
  for (const value of [undefined, ""]) {
    for (const key of keys.filter(isSet)) {
      const update = vscode.workspace.getConfiguration(SECTION).update(key, value, vscode.ConfigurationTarget.Global);
      await update.then(undefined, () => undefined);
    }
  }
  return { removed: before.filter((key) => !isSet(key)), left: before.filter(isSet) };
}

export function onChange(listener: (isProgram: boolean) => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((event) => {
    if (event.affectsConfiguration(SECTION)) listener(event.affectsConfiguration(`${SECTION}.${SERVER_PATH}`));
  });
}
