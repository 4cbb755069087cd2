import assert from "node:assert/strict";
import { test } from "node:test";
import { renderTurn } from "../src/answers/html";
import { fromKept, type Kept, toKept } from "../src/answers/kept";
import type { Turn } from "../src/answers/turn";
import earlier from "./turns-without-steps.json"; // the answer is one of a server that knew no `steps` or `subject`

const [FINISHED, STOPPED] = earlier as unknown as [Kept, Kept];

function reloaded(turn: Turn): Turn {
  return fromKept(JSON.parse(JSON.stringify(toKept(turn))) as Kept, turn.previous);
}

/** It has 70 chunks of 40 lines each. */
function wide(): Turn {
  const turn = fromKept(FINISHED);
  const text = Array.from({ length: 40 }, (_, line) => `    total = total + weigh(tray_${line})`).join("\n");
  const more = Array.from({ length: 70 - turn.chunks.length }, (_, number) => {
    return { uri: `file:///w/${number}.py`, path: `${number}.py`, start: 1, end: 40, name: "f", why: "near", text };
  });
  const [chunks, steps] = [[...turn.chunks, ...more], [{ summary: "grep weigh: 2 lines", chunks: [68, 69] }]];
  assert.ok(turn.answer);
  return { ...turn, chunks, steps, answer: { ...turn.answer, chunks, steps, citations: [{ chunk: 69 }] } };
}

void test("turns that an earlier release kept open whole, also after they are kept again", () => {
  const first = fromKept(FINISHED);
  const second = fromKept(STOPPED, first);
  const { head, body } = renderTurn(first, "");
  assert.match(head, /What does preheat_oven do\?.*oven.py:6-8.*MAX_HEAT/s);
  assert.doesNotMatch(head, /looked up/);
  assert.match(body, /never more than.*<a [^>]*>\[1\]<\/a>.*What it read/s);
  assert.match(renderTurn(second, "").body, /Because.*Stopped/s);
  for (const turn of [first, second]) assert.deepEqual(renderTurn(reloaded(turn), ""), renderTurn(turn, ""));
});

void test("a wide turn looks the same after a reload, and keeps little of the code that is not cited", () => {
  const [before, after] = [wide(), reloaded(wide())];
  assert.deepEqual(renderTurn(after, ""), renderTurn(before, ""));
  assert.equal(after.chunks[69]?.text, before.chunks[69]?.text);
  assert.equal(after.chunks[68]?.text, before.chunks[68]?.text.split("\n").slice(0, 3).join("\n"));
  assert.ok(JSON.stringify(before).length > 200_000 && JSON.stringify(toKept(before)).length < 25_000);
});
