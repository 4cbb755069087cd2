/** Choosing the answering model: the lists, what would leave the machine, the trial, and its outcome. */

import * as vscode from "vscode";
import { plain } from "./chunks";
import { complain, messageOf } from "./notices";
import type { Chosen, ModelOption, Models } from "./server/protocol";
import type { Server } from "./server/server";
import * as settings from "./server/settings";

const TITLE = "Choose the model";
const GO_ON = "Show its models";
const OVERRULED = "FGT_MODEL, FGT_ENDPOINT or"; // starts the server's warning that something wins over its file

/** Without an `option`, it is the entry for a URL. */
type Item = vscode.QuickPickItem & { option?: ModelOption };

const URL_ITEM: Item = { label: "A URL...", description: "the models of any other OpenAI-compatible server" };

function item(option: ModelOption): Item {
  const label = plain(option.title) + (option.current ? " (in use)" : "");
  return { option, label, description: plain(option.detail) };
}

/** The server inherits this process's variables. */
function isOverruledByVariables({ model, endpoint }: Chosen): boolean {
  const { FGT_MODEL, FGT_ENDPOINT } = process.env;
  return (!!FGT_MODEL && FGT_MODEL !== model) || (!!FGT_ENDPOINT && FGT_ENDPOINT !== endpoint);
}

export class Chooser {
  private requests = 0;

  constructor(private readonly server: Server) {}

  /** A trial may need the user's consent to a download. */
  get isWaiting(): boolean {
    return this.requests > 0;
  }

  async choose(): Promise<void> {
    const option = await this.pick();
    if (!option) return;
    const fields = { model: option.name, endpoint: option.endpoint };
    const chosen = await this.request<Chosen>("Trying the model", "fgt.model", fields);
    if (chosen) await this.adopt(chosen);
  }

  private async pick(): Promise<ModelOption | undefined> {
    const models = await this.request<Models>("Looking for models that fit this machine", "fgt.models", {});
    if (!models) return undefined;
    if (models.note) complain(messageOf(models.note), {}, vscode.window.showWarningMessage);
    const options = { title: TITLE, placeHolder: `Now: ${models.current}`, ignoreFocusOut: true };
    const choice = await vscode.window.showQuickPick([...models.options.map(item), URL_ITEM], options);
    if (!choice || choice.option?.endpoint === null) return choice?.option;
    const box = { title: "The server's URL", placeHolder: "http://127.0.0.1:8080/v1", ignoreFocusOut: true };
    const endpoint = choice.option?.endpoint ?? (await vscode.window.showInputBox(box))?.trim();
    return endpoint ? this.pickAt(endpoint) : undefined;
  }

  /** The note gets a dialog, since a list would cut off its end, which says whether code leaves the machine. */
  private async pickAt(endpoint: string): Promise<ModelOption | undefined> {
    const models = await this.request<Models>("Asking the server for its models", "fgt.models", { endpoint });
    if (!models) return undefined;
    const dialog = { modal: true, detail: models.note };
    if (!(await vscode.window.showInformationMessage("Use a model of this server?", dialog, GO_ON))) return undefined;
    const options = { title: TITLE, placeHolder: `The models at ${endpoint}`, ignoreFocusOut: true };
    return (await vscode.window.showQuickPick(models.options.map(item), options))?.option;
  }

  /** The editor's own settings would win over the saved choice. They go only now, so a failed trial changes nothing. */
  private async adopt(chosen: Chosen): Promise<void> {
    const { model, endpoint, question, answer, seconds, leaves, file } = chosen;
    const { removed, left } = await settings.remove(["model", "endpoint"]);
    const isStale = removed.length > 0 && left.length === 0 && !isOverruledByVariables(chosen);
    const sentences = [
      `Saved ${model}${endpoint ? ` at ${endpoint}` : ""} in ${file}.`,
      answer && `Asked “${question}”, it said “${answer}” in ${seconds} s.`,
      leaves,
      removed.length > 0 && "The model that VS Code's own settings named is removed from them.",
    ];
    // With a button, VS Code shows the whole text.
    complain(sentences.filter(Boolean).join(" "), { Ask: "fgt-lsp.ask" }, vscode.window.showInformationMessage);
    for (const warning of chosen.warnings.filter((each) => !(isStale && each.startsWith(OVERRULED)))) {
      complain(messageOf(warning), {}, vscode.window.showWarningMessage);
    }
  }

  private async request<T>(title: string, command: string, fields: object): Promise<T | undefined> {
    const options = { location: vscode.ProgressLocation.Notification, title: `FGT: ${title}…`, cancellable: true };
    return vscode.window.withProgress(options, async (_, token) => {
      this.requests++;
      try {
        return await this.server.execute<T>(command, fields, token);
      } catch (error) {
        if (token.isCancellationRequested) return undefined;
        throw error;
      } finally {
        this.requests--;
      }
    });
  }
}
