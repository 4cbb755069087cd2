"""`fgt eval`: run the experiments, and say what they found."""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from fgt_lsp.cli.reporter import Reporter
from fgt_lsp.engine.configuration import Configuration
from fgt_lsp.errors import UsageError
from fgt_lsp.evaluation import runner
from fgt_lsp.evaluation.catalog import EXPERIMENTS
from fgt_lsp.evaluation.reporting import report
from fgt_lsp.text import printable
from fgt_lsp.workspace.folder import Folder


def run(arguments: argparse.Namespace, configuration: Configuration, reporter: Reporter) -> int:
    if unknown := [name for name in arguments.experiments if name not in EXPERIMENTS]:
        raise UsageError(f"There is no experiment `{unknown[0][:80]}`; choose from {', '.join(EXPERIMENTS)}.")
    if arguments.limit is not None and arguments.limit < 1:
        raise UsageError("Set --limit to a number from 1.")
    questions = Path(arguments.questions).expanduser() if arguments.questions else None
    if not (questions or arguments.from_git):
        if arguments.root:
            raise UsageError("Name a file of questions about that folder with --questions, or pass --from-git.")
        reporter.notice("These questions are about fgt's own code; for yours, pass --questions or --from-git.")
        own = replace(configuration.settings, include=(), exclude=("*.jsonl",))
        questions, configuration = (
            runner.OWN_QUESTIONS,
            replace(configuration, folders=[Folder(runner.PACKAGE, own, [own.cache_dir])]),
        )
    out = Path(arguments.out).expanduser()
    plan = runner.Plan(arguments.experiments, questions, arguments.limit, out, arguments.quick)
    summary = runner.run(plan, configuration, reporter)
    reporter.hide()
    for line in report.left_out(summary):
        reporter.notice(line)
    if arguments.json:
        print(json.dumps(report.to_json(summary)))
        return 0
    for name, outcome in summary.outcomes.items():
        if outcome.findings:
            print(EXPERIMENTS[name].title, *(f"  {report.finding(each)}" for each in outcome.findings), sep="\n")
    print(*report.advice(summary), printable(f"The report is {out / report.MARKDOWN}"), sep="\n")
    return 0
