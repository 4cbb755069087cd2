/** The box that asks what to grep for, with a button for each switch. */

import * as vscode from "vscode";

export interface Grep {
  text: string;
  regex: boolean;
  ignoreCase: boolean;
}

const CASE = { iconPath: new vscode.ThemeIcon("case-sensitive"), tooltip: "Match or ignore case" };
const REGEX = { iconPath: new vscode.ThemeIcon("regex"), tooltip: "Exact text or regular expression" };

/** Undefined if the user leaves the box. */
export function askForGrep(value: string): Promise<Grep | undefined> {
  const box = Object.assign(vscode.window.createInputBox(), { title: "Grep", value, buttons: [CASE, REGEX] });
  const switches = { regex: false, ignoreCase: false };
  const explain = (): void => {
    const kind = switches.regex ? "A regular expression" : "Exact text";
    box.prompt = `${kind}, ${switches.ignoreCase ? "ignoring" : "matching"} case`;
  };
  box.onDidTriggerButton((button) => {
    const name = button === REGEX ? "regex" : "ignoreCase";
    switches[name] = !switches[name];
    explain();
  });
  explain();
  box.show();
  return new Promise<Grep | undefined>((resolve) => {
    box.onDidAccept(() => box.value && resolve({ text: box.value, ...switches }));
    box.onDidHide(() => resolve(undefined));
  }).finally(() => {
    box.dispose();
  });
}
