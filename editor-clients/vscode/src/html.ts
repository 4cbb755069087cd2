/** A turn as HTML. Text from files or the model stays text, and the only links lead to the turn's `targets`. */

import MarkdownIt from "markdown-it";
import type { Rendered } from "./messages";
import type { Hit, Place } from "./protocol";
import type { Turn } from "./turn";

const markdown = new MarkdownIt({ html: false, linkify: false }).disable(["image", "autolink", "reference"]);
markdown.validateLink = () => true; // no target is ever written out; see `render`
markdown.normalizeLink = (target) => target;
const escape = markdown.utils.escapeHtml;

type Target = Place & { path: string };

/** The places that the server vouches for: the chunks, or else the nearest ones, and then those of names. */
export function targets({ chunks, answer }: Turn): Target[] {
  const named = answer?.links.map(({ path, uri, line }) => ({ path, uri, start: line, end: line }));
  return [...chunks, ...(answer?.nearest ?? []), ...(named ?? [])];
}

function lines(start: number, end: number): string {
  return end > start ? `${start}-${end}` : `${start}`;
}

function linkAttributes(chunk: number, hit: Target, start: number, end: number): [string, string][] {
  const attributes = { href: "#source", title: `${hit.path}:${lines(start, end)}` };
  return Object.entries({ ...attributes, "data-chunk": `${chunk}`, "data-start": `${start}`, "data-end": `${end}` });
}

function ownLink(target: string, chunks: Target[]): [string, string][] | undefined {
  const [, uri, first, last = first] = /^(.*)#L(\d+)(?:-L(\d+))?$/.exec(target) ?? [];
  const [start, end] = [Number(first), Number(last)];
  const chunk = chunks.findIndex((hit) => hit.uri === uri && hit.start <= start && end <= hit.end);
  return chunks[chunk] && linkAttributes(chunk, chunks[chunk], start, end);
}

function render(text: string, chunks: Target[]): string {
  const blocks = markdown.parse(text, {});
  let tag = "span";
  for (const token of blocks.flatMap((block) => [block, ...(block.children ?? [])])) {
    if (token.type === "link_open") {
      token.attrs = ownLink(String(token.attrGet("href")), chunks) ?? null;
      tag = token.attrs ? "a" : "span";
    }
    if (token.type === "link_open" || token.type === "link_close") token.tag = tag;
    if (token.tag === "th" || token.tag === "td") token.attrs = null; // the page allows no inline style
  }
  return markdown.renderer.render(blocks, markdown.options, {});
}

function source(hit: Hit, chunk: number): string {
  const attributes = linkAttributes(chunk, hit, hit.start, hit.end).map(([name, text]) => `${name}="${escape(text)}"`);
  const link = `<a ${attributes.join(" ")}>${escape(hit.path)}:${lines(hit.start, hit.end)}</a>`;
  const name = `<span class="aside" title="${escape(hit.why)}">${escape(hit.name || hit.why)}</span>`;
  const mute = `<button class="mute" data-action="mute" data-chunk="${chunk}" title="Ask again without it">mute</button>`;
  const pinned = hit.why === "pinned" && hit.name ? ' <span class="aside">(pinned)</span>' : "";
  return `<li><div><span class="place">${link} ${name}${pinned}</span> ${mute}</div></li>`;
}

function head({ asked, chunks, previous }: Turn): string {
  const title = `<h2>${previous ? '<span class="aside">↳</span> ' : ""}${escape(asked.question)}</h2>`;
  return title + (chunks.length ? `<ol class="sources" aria-label="Sources">${chunks.map(source).join("")}</ol>` : "");
}

function note(text: string, action?: string, label?: string): string {
  const button = action ? ` <button class="quiet" data-action="${action}">${label ?? ""}</button>` : "";
  return `<p class="note">${escape(text)}${button}</p>`;
}

function body(turn: Turn, waitingFor: string): string {
  const { answer, failure, text } = turn;
  if (!answer) {
    const state = failure ? note(failure, "retry", "Ask again") : text ? "" : note(waitingFor);
    return render(text, []) + state;
  }
  if (!answer.found && !answer.stats.newTokens) {
    return render(answer.markdown, targets(turn)) + note("", "force", "Answer anyway");
  }
  const speed = `${answer.model}, ${answer.stats.tokensPerSecond.toFixed(0)} tokens/s.`;
  const caveat = answer.complete ? "" : " The index was not complete, so better sources may exist.";
  return render(answer.markdown, targets(turn)) + note(speed + caveat, "prompt", "What it read");
}

/** `waitingFor` stands in for the answer until its first word. */
export function renderTurn(turn: Turn, waitingFor: string): Rendered {
  return { id: turn.id, head: head(turn), body: body(turn, waitingFor), busy: !turn.answer && !turn.failure };
}

export function page(assets: { script: string; style: string; origin: string }): string {
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src ${assets.origin}; style-src ${assets.origin}; form-action 'none'">
<link rel="stylesheet" href="${escape(assets.style)}">
<title>FGT</title>
</head>
<body>
<main aria-live="polite"></main>
<footer>
<textarea rows="1" aria-label="Your question" placeholder="Follow up (Enter), or start anew (Ctrl+Enter)"></textarea>
<button id="send">Ask</button><button id="stop" title="Escape" hidden>Stop</button>
</footer>
<script src="${escape(assets.script)}"></script>
</body>
</html>`;
}
