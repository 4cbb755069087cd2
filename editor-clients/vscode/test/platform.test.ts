import assert from "node:assert/strict";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { isProgram, serverFolder } from "../src/server/programs";
import { settingIn, worded } from "../src/wording";

void test("on Windows, a link that cannot be followed is a program, as an app alias is", () => {
  const folder = mkdtempSync(join(tmpdir(), "fgt-"));
  const alias = join(folder, "python.exe");
  symlinkSync(join(folder, "out of reach"), alias);
  assert.deepEqual(
    [isProgram(alias, "win32"), isProgram(alias, "linux"), isProgram(folder, "win32")],
    [true, false, false],
  );
  rmSync(folder, { recursive: true });
});

void test("on Windows, the longest path in torch fits for the longest user name", () => {
  const home = `C:\\Users\\${"n".repeat(20)}\\AppData`;
  const folder = serverFolder(
    `${home}\\Roaming\\Code\\User\\globalStorage\\fgt-lsp.fgt-lsp`,
    "win32",
    `${home}\\Local`,
  );
  assert.ok(`${folder}\\Lib\\site-packages\\`.length + 175 < 260);
});

void test("advice names this editor's commands and settings", () => {
  const message = "`x` failed; run `fgt doctor`, or set `model` to another.";
  const plain = '"x" failed; run "FGT: Check the setup", or set fgt.model to another.';
  assert.deepEqual(
    [worded(message, false), worded(message, true)],
    [plain, `${plain} In Settings, it is on the Remote tab.`],
  );
  assert.deepEqual([settingIn(plain), settingIn("see .fgt.toml")], ["fgt.model", undefined]);
});
