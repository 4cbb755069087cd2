/** Code as lines of HTML, which hold nothing but escaped text and spans with classes. */

import hljs from "highlight.js/lib/common";

const MOST_CHARS = 20_000; // longer code stays plain, since the highlighter blocks the editor's extensions

function languageOf(path: string, code: string): string {
  const ending = /[^./]*$/.exec(path)?.[0] ?? "";
  return code.length <= MOST_CHARS && hljs.getLanguage(ending) ? ending : "plaintext";
}

/** Without the indentation that all lines share. */
function dedented(text: string): string {
  const lines = text.split(/\r?\n/);
  const shared = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/[^ \t]/)));
  return lines.map((line) => line.slice(shared)).join("\n");
}

/** A span that runs over several lines is closed at the end of each, and opened again. */
export function highlighted(text: string, path: string): string[] {
  const { value } = hljs.highlight(dedented(text), { language: languageOf(path, text), ignoreIllegals: true });
  const open: string[] = [];
  return value.split("\n").map((line) => {
    const before = open.join("");
    for (const [tag] of line.matchAll(/<[^>]*>/g)) {
      if (tag === "</span>") open.pop();
      else open.push(tag);
    }
    return before + line + "</span>".repeat(open.length);
  });
}
