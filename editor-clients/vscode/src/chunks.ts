/** Relevant chunks or quotes, as a list that previews each one. */

import * as vscode from "vscode";
import { reveal } from "./places";
import type { Hit, Quote, Search } from "./server/protocol";

/** In a list, "$(name)" would be drawn as an icon. */
export function plain(text: string): string {
  return text.replaceAll("$(", "\\$(");
}

function item(hit: Hit | Quote): vscode.QuickPickItem & { hit: Hit } {
  const place = `${hit.path}:${"line" in hit ? hit.line : hit.start}`;
  const detail = "line" in hit ? hit.text.split("\n")[hit.line - hit.start]?.trim() : hit.why;
  return { hit, label: plain(hit.name || place), description: hit.name && plain(place), detail: plain(detail ?? "") };
}

/** Leaving the list without a choice goes back to where the user was, and gives false. */
export async function pickChunk(title: string, search: Search): Promise<boolean> {
  if (search.hits.length === 0) {
    void vscode.window.showInformationMessage("FGT: Nothing in this workspace seems to be about that.");
    return false;
  }
  const preserveFocus = !vscode.window.activeTextEditor; // it is in the panel
  const origin = vscode.window.activeTextEditor ?? vscode.window.visibleTextEditors[0];
  const before = origin && { document: origin.document, selections: origin.selections, view: origin.visibleRanges[0] };
  const viewColumn = origin?.viewColumn;
  const tabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const shown = (tab: vscode.Tab): string =>
    tab.input instanceof vscode.TabInputText ? `${tab.group.viewColumn} ${tab.input.uri.toString()}` : "";
  const open = new Set(tabs().map(shown));
  let previews = Promise.resolve(); // in turn, so that a slow file cannot cover a later one
  const chosen = await vscode.window.showQuickPick(search.hits.map(item), {
    title: plain(search.found ? title : `Nothing seems to be about that; the nearest to: ${title}`),
    placeHolder:
      search.caveat || (search.complete ? "Move to preview, Enter to open" : "The index is not complete yet"),
    matchOnDescription: true,
    matchOnDetail: true,
    onDidSelectItem: (active) => {
      const { hit } = active as ReturnType<typeof item>;
      previews = previews.then(() => reveal(hit, { viewColumn, preview: true, preserveFocus: true })).catch(() => {});
    },
  });
  await previews;
  if (chosen) {
    await reveal(chosen.hit, { viewColumn, preview: false });
    return true;
  }
  if (before) {
    const editor = await vscode.window.showTextDocument(before.document, { viewColumn, preserveFocus });
    editor.selections = before.selections;
    if (before.view) editor.revealRange(before.view);
  }
  await vscode.window.tabGroups.close(
    tabs().filter((tab) => tab.isPreview && !open.has(shown(tab))),
    true,
  );
  return false;
}
