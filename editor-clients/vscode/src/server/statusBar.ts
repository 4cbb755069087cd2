/** The index and the model, in the status bar. */

import * as vscode from "vscode";
import { messageOf } from "../notices";
import type { Status } from "./protocol";
import type { State } from "./server";

const BUSY = "$(loading~spin)";

function brief(state: State, isWriting: boolean): string {
  if (state === "missing") return "$(cloud-download) FGT: not installed";
  if (state === "stopped") return "$(error) FGT: stopped";
  if (state === "starting") return `${BUSY} FGT: starting`;
  if (state.state === "scanning") return `${BUSY} FGT: scanning`;
  if (state.model.state === "downloading" || state.model.state === "loading")
    return `${BUSY} FGT: ${state.model.state}`;
  if (isWriting) return `${BUSY} FGT: answering`;
  if (state.state === "error") return "$(error) FGT: index failed";
  if (state.model.state === "error") return "$(warning) FGT: model failed";
  if (state.paused) return "$(debug-pause) FGT: paused";
  if (state.state === "embedding") return `${BUSY} FGT: indexing ${Math.floor((100 * state.embedded) / state.chunks)}%`;
  return `${state.message ? "$(warning)" : "$(comment-discussion)"} FGT: ready`;
}

export function describe({ state, files, chunks, embedded, model, message }: Status): string {
  const index = `Index ${state}: ${files} files, ${chunks} chunks, ${embedded} embedded.`;
  return `${index}\nModel ${model.state}: ${model.name} (${model.device}).\n${message && messageOf(message)}`.trim();
}

export class StatusBar {
  state: State = "starting";
  readonly item = vscode.window.createStatusBarItem("fgt.status", vscode.StatusBarAlignment.Right);

  constructor() {
    this.item.name = "FGT";
    this.item.command = "fgt-lsp.menu";
  }

  update(state: State, isWriting: boolean): void {
    this.state = state;
    this.item.text = brief(state, isWriting);
    this.item.tooltip = typeof state === "string" ? "FGT commands" : describe(state);
    this.item.show();
  }
}
