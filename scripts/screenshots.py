"""Remake the README's screenshots in the real editors, with the default model.

    python scripts/run.py python -m scripts.screenshots ../flask

It needs what scripts/install-editors installs, the tests' packages, and Xvfb, xterm, ImageMagick and DejaVu Sans Mono.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.editors import vscode
from tests.editors.terminal import Terminal

CHECKOUT = Path(__file__).resolve().parents[1]
ANSWER_SECONDS = 600
SETTLE_SECONDS = 2  # for highlights to fade, and colours to arrive
COLUMNS, ROWS = 160, 38
_INIT = """
vim.opt.runtimepath:prepend(vim.env.PLUGIN)
vim.o.number, vim.o.swapfile, vim.o.wrap, vim.o.laststatus, vim.o.termguicolors = true, false, false, 3, true
vim.o.statusline = " %t %= %{v:lua.require'fgt'.statusline()} "
"""


def _vscode(arguments: argparse.Namespace, home: Path) -> None:
    settings = {"workbench.colorTheme": "Default Dark Modern", "editor.stickyScroll.enabled": False}
    with closing(vscode.VsCode(vscode.build(home / "fgt-lsp.vsix"), home, settings, {})) as editor:
        editor.start(arguments.root)
        editor.status.filter(has_text="ready").wait_for()
        editor.open(arguments.file)
        editor.run("View: Toggle Primary Side Bar Visibility")
        editor.run("FGT: Ask about codebase")
        editor.answer_box("Ask about codebase", arguments.question)
        editor.turn.locator(".note", has_text="tokens/s").wait_for(timeout=ANSWER_SECONDS * 1000)
        editor.turn.locator(".sources a").first.click()
        editor.turn.locator("header h2").scroll_into_view_if_needed()
        editor.lenses.first.wait_for()
        time.sleep(SETTLE_SECONDS)
        editor.page.screenshot(path=arguments.out / "vscode.png")


def _neovim(arguments: argparse.Namespace, home: Path) -> None:
    (home / "init.lua").write_text(_INIT)
    command = ["nvim", "-i", "NONE", "-u", str(home / "init.lua"), arguments.file]
    variables = {"PLUGIN": str(CHECKOUT / "editor-clients" / "neovim")}
    with closing(Terminal(command, arguments.root, variables, (COLUMNS, ROWS))) as editor:
        editor.enter(f":Fgt ask {arguments.question}")
        editor.wait("FGT answering")
        editor.wait("FGT ready", patience=ANSWER_SECONDS)
        editor.press("C-w", "l")
        editor.type("gg3G")
        editor.press("Enter", "C-l")
        _photograph(editor, arguments.out / "neovim.png")


def _photograph(editor: Terminal, path: Path) -> None:
    xterm = f"xterm -fa 'DejaVu Sans Mono' -fs 10 -geometry {COLUMNS}x{ROWS}+0+0 -b 0 -bw 0 -bg '#14161b' -e \"$@\""
    shoot = 'import -window root -trim +repage "$SHOT"'
    script = f"{xterm} & sleep {SETTLE_SECONDS}; {shoot}; kill $!"
    command = ["xvfb-run", "-a", "-s", "-screen 0 1600x900x24 -dpi 96", "sh", "-c", script, "sh"]
    variables = os.environ | {"SHOT": str(path), "LC_ALL": "C.UTF-8"}
    subprocess.run([*command, *editor.tmux, "-T", "RGB", "attach"], env=variables, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("root", type=lambda text: Path(text).resolve(), help="a copy of flask, or another project")
    parser.add_argument("--question", default="How is the session cookie signed?")
    parser.add_argument("--file", default="src/flask/sessions.py", help="the file that is open at first")
    parser.add_argument("--out", type=Path, default=CHECKOUT / "docs" / "images")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["FGT_DOWNLOAD"] = "always"
    subprocess.run(["fgt", "index", "--root", arguments.root], check=True)
    for take in (_vscode, _neovim):
        with tempfile.TemporaryDirectory() as home:
            take(arguments, Path(home))


if __name__ == "__main__":
    main()
