"""Train the default ranker and the paper's intents, and score each project with what was trained without it."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import cycle
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.model_selection import StratifiedKFold

from benchmarks import questions
from benchmarks.questions import print_row
from benchmarks.training import derived, examples, intents, ranker, reports
from benchmarks.training.ranker import Example
from benchmarks.training.workspaces import Workspace
from fgt_lsp.evaluation.questions import Question
from fgt_lsp.index.data.arrays import Floats, Rows
from fgt_lsp.retrieval import learned, selection
from fgt_lsp.retrieval.ranked import spread
from fgt_lsp.retrieval.rankers import default, intent
from fgt_lsp.retrieval.signals.matches import weights_of

OWN = "fgt-lsp"  # this repository. Its questions never train the ranker
OFF = {"with_vector": (), "without_vector": (*weights_of("encoder"), "agreement")}
BINS = (0, 0.01, 0.03, 0.1, 0.3, 0.6, 1)

Examples = Mapping[str, Sequence[Example]]  # by project
Rankings = dict[str, list[tuple[Example, Rows, Floats]]]


def _fit(seen: Examples, off: Collection[str], but: Collection[str]) -> default.Model:
    return ranker.fit([each for name, own in seen.items() if name not in (*but, OWN) for each in own], off)


def held_out(seen: Examples, models: Mapping[str, default.Model], off: str = "") -> Rankings:
    """`models` has, for each project, the one that was trained without it. The signal `off` gets no weight."""
    rankings = {}
    for project, own in seen.items():
        model = {
            stage: {name: weight * (name not in weights_of(off)) for name, weight in weights.items()}
            for stage, weights in models[project].items()
        }
        rankings[project] = [(each, *each.ranking(model)) for each in own]
    return rankings


def report_ranking(title: str, rankings: Rankings) -> None:
    kinds: dict[str, dict[str, list[tuple[Example, Rows]]]] = defaultdict(lambda: defaultdict(list))
    for project, own in rankings.items():
        for each, rows, _ in own:
            kinds[each.question.kind][project].append((each, rows))

    def scores(kind: str) -> dict[str, questions.Score]:
        taken = kinds.pop(kind, {}).items()
        return {project: questions.score(each.scored(rows) for each, rows in own) for project, own in taken}

    labelled = scores("")
    itself = questions.cells([labelled.pop(OWN)])[0]
    files = [[each.files for each in scores(kind).values()] for kind in (examples.EVERYDAY, examples.SEARCH)]
    everyday = "; ".join(f"{fmean(each):.3f}" for each in files if each)
    pooled = {kind: [each for own in projects.values() for each in own] for kind, projects in kinds.items()}
    fixes = [
        reports.finds(each.question, each.named(rows[: reports.HITS])) for each, rows in pooled.pop(reports.REPORT, [])
    ]
    found = " / ".join(f"{fmean(each):.3f}" for each in zip(*fixes, strict=True))
    firsts = ", ".join(
        f"{kind} {fmean(each.needed(rows[:1]).any() for each, rows in own):.2f}" for kind, own in pooled.items()
    )
    print_row([title, *questions.cells(list(labelled.values())), itself, everyday, found, firsts])


def report_calibration(rankings: Rankings) -> None:
    asked = [each for own in rankings.values() for each in own if each[0].question.spans and not each[0].question.kind]
    scores = np.concatenate([scores for _, _, scores in asked])
    needed = np.concatenate([np.isin(rows, list(each.gains)) for each, rows, _ in asked])
    bins = [np.digitize(scores, BINS[1:-1]) == number for number in range(len(BINS) - 1)]
    print_row(["mean score", *(f"{scores[each].mean():.3f}" for each in bins)])
    print_row(["share that is needed", *(f"{needed[each].mean():.3f}" for each in bins)])
    print_row(["chunks", *(str(each.sum()) for each in bins)])


def train_intent(own: Sequence[Question]) -> dict[str, list[float]]:
    written, right = intents.written(), []
    for kept, left in StratifiedKFold(shuffle=True, random_state=0).split(written, [label for _, label in written]):
        weights = intents.fit_classifier([written[each] for each in kept])
        right += [intent.classify(written[each][0], weights) == written[each][1] for each in left]
    weights = intents.fit_classifier(written)
    apart = fmean(intent.classify(each.text, weights) == each.intent for each in own)
    print(f"Intent: {fmean(right):.2f} of {len(right)} by cross-validation, {apart:.2f} of {len(own)} on {OWN}")
    return intents.fit_classifier([*written, *((each.text, each.intent) for each in own)])


def report_thresholds(rankings: Rankings, classifier: Mapping[str, Sequence[float]]) -> None:
    def outcome(example: Example, rows: Rows, scores: Floats) -> intents.Outcome:
        question, order = example.question, np.argsort(np.argsort(rows))
        gains = spread(example.gains, np.sort(rows))[order] / np.float32(len(question.spans))
        label = question.intent or intent.classify(question.text, classifier)
        return intents.Outcome.of(label, scores, example.workspace.snapshot.chars[rows], gains)

    ranked = (each for own in rankings.values() for each in own)
    outcomes = [outcome(*each) for each in ranked if each[0].question.spans and not each[0].question.kind]
    tables = {str(threshold): dict.fromkeys(intent.INTENTS, threshold) for threshold in intents.THRESHOLDS}
    print_row(["Threshold", "recall", "tokens", "worth"])
    for title, table in (tables | {"the paper's table": selection.PAPER_THRESHOLDS}).items():
        print_row([title, *intents.measure(outcomes, table)])


def _reported(projects: Collection[str], folder: Path, releases: Path) -> dict[str, list[tuple[Question, Workspace]]]:
    paths, indexed = {name: folder / f"{name}.jsonl" for name in projects}, cache(Workspace.read)
    return {
        name: [(each, indexed(root)) for each, root in reports.read(path, releases)]
        for name, path in paths.items()
        if path.exists()
    }


def train_ranker(
    put: Mapping[str, Sequence[tuple[Question, Workspace]]], model: str, ablates: bool
) -> tuple[default.Model, Rankings]:
    """The model that was trained on all projects, and each project's rankings by one that was trained without it."""
    seen = {
        name: [Example(each, own, own.matches(each.text, model)) for each, own in pairs] for name, pairs in put.items()
    }
    labelled = [name for name, own in seen.items() if any(not each.question.kind for each in own)]
    # An example project is left out together with one of the others, which saves a fit of its own.
    partner = dict(zip(seen, cycle(name for name in labelled if name != OWN), strict=False))
    partner |= {name: name for name in labelled}
    fitted = {name: _fit(seen, OFF[model], [each for each in seen if partner[each] == name]) for name in labelled}
    apart = {name: fitted[partner[name]] for name in seen}
    report_ranking(model, rankings := held_out(seen, apart))
    for signal in (name for name in apart[OWN]["support"] if ablates and not name.startswith(("bias", "report_"))):
        report_ranking(f"without {signal}", held_out(seen, apart, signal))
    return apart[OWN], rankings


def write(name: str, weights: Mapping[str, object]) -> None:
    rows = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in weights.items())
    Path(learned.__file__).with_name("weights").joinpath(f"{name}.json").write_text("{" + ",\n".join(rows) + "}\n")


def main() -> None:
    parser = questions.parser(__doc__)
    parser.add_argument("--ablate", action="store_true", help="also score with each signal switched off")
    parser.add_argument("--write", action="store_true", help="train on all projects, and replace the shipped weights")
    parser.add_argument("--reports", nargs=2, type=Path, metavar=("REPORTS", "RELEASES"), help="bug reports too")
    arguments = parser.parse_args()
    asked, everyday = questions.read_projects(arguments), examples.read_projects(arguments.corpora)
    workspaces = {name: Workspace.read(arguments.corpora / name) for name in asked | everyday}
    more = {name: derived.questions(workspaces[name]) for name in asked}
    print_row(["", *asked, *questions.MEANS, OWN, "examples: everyday; search", "bug reports", "right first, by kind"])
    workspaces[OWN] = Workspace.read(Path(__file__).parents[1], exclude=("/benchmarks/examples/",))
    asked |= {OWN: list(intents.own_questions(workspaces[OWN]))} | everyday
    reported = _reported(asked, *arguments.reports) if arguments.reports else {}
    put = {
        name: [(each, workspaces[name]) for each in own + more.get(name, [])] + reported.get(name, [])
        for name, own in asked.items()
    }
    rankers = {model: train_ranker(put, model, arguments.ablate and not OFF[model]) for model in default.MODELS}
    _, rankings = rankers["with_vector"]
    report_calibration(rankings)
    report_thresholds(rankings, classifier := train_intent(asked[OWN]))
    if arguments.write:
        write("ranker", {name: model for name, (model, _) in rankers.items()})
        write("intent", classifier)


if __name__ == "__main__":
    main()
