// Builds fgt-lsp.vsix: the bundled extension, and the server's wheel with its installer.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const CHECKOUT = join("..", "..");
const PYTHON = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");

/** The bundled packages' licences ask for their text to travel with them. */
function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const texts = [...folders].flatMap((folder) =>
    fs
      .readdirSync(folder)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `${basename(folder)}\n\n${fs.readFileSync(join(folder, name), "utf8")}`),
  );
  return texts.join("\n\n");
}

/** From a copy, since setuptools would also pack what an earlier build left in the checkout. */
function buildServer(into) {
  const copy = fs.mkdtempSync(join(tmpdir(), "fgt-wheel-"));
  try {
    for (const name of ["fgt_lsp", "pyproject.toml", "README.md"]) {
      fs.cpSync(join(CHECKOUT, name), join(copy, name), { recursive: true });
    }
    execFileSync(PYTHON, ["-m", "pip", "wheel", "--no-deps", "--wheel-dir", into, copy]);
  } finally {
    fs.rmSync(copy, { recursive: true });
  }
  for (const name of ["fgt_lsp/install.py", "constraints.txt"]) {
    fs.copyFileSync(join(CHECKOUT, name), join(into, basename(name)));
  }
}

fs.rmSync("dist", { recursive: true, force: true });
const common = { bundle: true, minify: true, outdir: "dist" };
const host = { platform: "node", target: "node20", external: ["vscode"], metafile: true };
const { metafile } = await build({ ...common, ...host, entryPoints: ["src/extension.ts"] });
await build({ ...common, entryPoints: ["webview/webview.ts", "webview/webview.css"] });
fs.writeFileSync(join("dist", "licenses.txt"), licences(Object.keys(metafile.inputs)));
buildServer(join("dist", "server"));
await createVSIX({
  packagePath: process.argv[2] ?? "fgt-lsp.vsix",
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
