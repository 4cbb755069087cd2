import assert from "node:assert/strict";
import { test } from "node:test";
import { renderTurn } from "../src/html";
import type { Hit } from "../src/protocol";
import type { Turn } from "../src/turn";

const OVEN: Hit = { uri: "file:///w/my%20oven.py", path: "my oven.py", start: 5, end: 9, name: "heat", why: "why" };
const HOSTILE = [
  "<img src=x onerror=alert(1)><script>alert(1)</script>",
  "[run](command:workbench.action.terminal.new) <command:x> https://example.invalid",
  "![seen](https://example.invalid/x.png)",
  "[key](file:///etc/passwd#L1) [far](file:///w/my%20oven.py#L1-L99)",
  '[ref] "><a href="command:x">\n\n[ref]: command:x',
  '```"><img src=x>\n<img src=x>\n```',
];

function turn(parts: Partial<Turn>): Turn {
  return { id: "v1", asked: { question: "Why?" }, chunks: [OVEN], text: "", ...parts };
}

function answered(markdown: string): Turn {
  const stats = { newTokens: 3, tokensPerSecond: 9 };
  const places = { chunks: [OVEN], nearest: [], links: [{ path: "van.py", uri: "file:///w/van.py", line: 3 }] };
  return turn({ answer: { markdown, found: true, complete: true, model: "m", ...places, stats } });
}

function tags(html: string): string[] {
  return [...html.matchAll(/<(\w+)/g)].map((match) => match[1] ?? "");
}

void test("a citation links to its lines, and Markdown is rendered", () => {
  const { body, busy } = renderTurn(answered("It is **hot** [\\[1\\]](file:///w/my%20oven.py#L6-L7)"), "");
  assert.match(body, /<strong>hot<\/strong> <a [^>]*data-chunk="0" data-start="6" data-end="7">\[1\]<\/a>/);
  assert.equal(busy, false);
});

void test("a name links only to the line that the server found for it", () => {
  const { body } = renderTurn(answered("[`drive`](file:///w/van.py#L3) [far](file:///w/van.py#L4)"), "");
  assert.match(body, /<a [^>]*title="van.py:3" data-chunk="1"[^>]*><code>drive<\/code><\/a> <span>far/);
});

void test("the model's words never become a link, an image or HTML", () => {
  for (const text of HOSTILE) {
    for (const each of [turn({ text }), answered(text), turn({ failure: text })]) {
      const { body } = renderTurn(each, "");
      const foreign = tags(body).filter((tag) => !["p", "span", "pre", "code", "button"].includes(tag));
      assert.deepEqual(foreign, [], text);
      assert.doesNotMatch(body, /<[^>]*(href|src)="/);
    }
  }
});

void test("questions, paths and names stay text", () => {
  for (const text of HOSTILE) {
    const chunks = [{ ...OVEN, path: text, name: text, why: text }];
    const { head } = renderTurn(turn({ asked: { question: text }, chunks }), "");
    assert.deepEqual(tags(head), ["h2", "ol", "li", "div", "span", "a", "span", "button"]);
    assert.equal(head.match(/href="/g)?.length, 1);
  }
});
