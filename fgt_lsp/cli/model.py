"""`fgt model`: list what can answer, or try one and save it. On a terminal, it asks which."""

import argparse
import json
import sys
import threading

from fgt_lsp.cli.reporter import Reporter
from fgt_lsp.engine import chooser
from fgt_lsp.engine.configuration import Configuration
from fgt_lsp.errors import UsageError
from fgt_lsp.results import Chosen, Models
from fgt_lsp.text import printable, shortened


def run(arguments: argparse.Namespace, configuration: Configuration, reporter: Reporter) -> int:
    settings, cancel, name = configuration.settings, threading.Event(), arguments.name
    asks = sys.stdin.isatty() and sys.stdout.isatty() and not arguments.json
    if not (choice := arguments.choice):
        _list(listed := chooser.options(settings), arguments.json, "Now: {}. To choose, run `fgt model NAME_OR_URL`.")
        if not (asks and (choice := _picked(listed, "Its number, a name or a URL"))):
            return 0
    url = chooser.url_of(choice)
    if not url and name:
        raise UsageError("Give one model, or a server and then one of its models; `fgt model` lists them.")
    if not url:
        name = choice
    elif not name and len((listed := chooser.served(url, settings, cancel)).options) == 1:
        name = listed.options[0].name
    elif not name:
        _list(listed, arguments.json, "")
        if not (asks and (name := _picked(listed, "Its number or name"))):
            raise UsageError(
                f"Nothing was saved; name one of them, as in `fgt model {choice} {listed.options[0].name}`."
            )
    chosen = chooser.choose(name, url, configuration, reporter, cancel)
    reporter.hide()
    print(json.dumps(chosen.to_json()) if arguments.json else printable(_told(chosen)))
    return 0


def _list(listed: Models, as_json: bool, ending: str) -> None:
    if as_json:
        print(json.dumps(listed.to_json()))
        return
    width = max(len(each.name) for each in listed.options)
    rows = (
        f"{number:>3} {'*' if each.current else ' '} {each.name:<{width}}  {each.detail}"
        for number, each in enumerate(listed.options, 1)
    )
    print(
        printable("\n".join([*map(str.rstrip, rows), "", *filter(None, [listed.note, ending.format(listed.current)])]))
    )


def _picked(listed: Models, what: str) -> str:
    """Empty if the user wants no change."""
    try:
        reply = input(f"{what} (Enter keeps {shortened(listed.current, 60)}): ").strip()
    except EOFError:
        return ""
    return {str(number): each.name for number, each in enumerate(listed.options, 1)}.get(reply, reply)


def _told(chosen: Chosen) -> str:
    trial = [f"Asked: {chosen.question}", f"{chosen.model}, in {chosen.seconds:g} s: {chosen.answer}"] * bool(
        chosen.answer
    )
    return "\n".join([*trial, chosen.leaves, f"Saved in {chosen.file}.", *chosen.warnings])
