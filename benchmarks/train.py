"""Train all that the default ranker has learned, and score each project with what was trained without it."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.model_selection import StratifiedKFold

from benchmarks import questions
from benchmarks.questions import print_row
from benchmarks.training import derived, intents, presence, ranker, reports
from benchmarks.training.ranker import Example
from benchmarks.training.workspaces import Workspace
from fgt_lsp.evaluation.questions import Question, read
from fgt_lsp.index.data.arrays import Floats, Rows
from fgt_lsp.retrieval import learned, selection
from fgt_lsp.retrieval.query import intent
from fgt_lsp.retrieval.ranked import spread
from fgt_lsp.retrieval.rankers import default

OWN = "fgt-lsp"  # this repository. Its questions train `found`, but never the ranker
OFF = {"with_vector": (), "without_vector": ("encoder", "brief_encoder", "report_encoder", *presence.DENSE_SIGNALS)}
BINS = (0, 0.01, 0.03, 0.1, 0.3, 0.6, 1)

Examples = Mapping[str, Sequence[Example]]  # by project
Rankings = dict[str, list[tuple[Example, Rows, Floats]]]


def _fit(examples: Examples, off: Collection[str], but: str) -> default.Model:
    return ranker.fit([each for name, own in examples.items() if name not in (but, OWN) for each in own], off)


def held_out(examples: Examples, models: Mapping[str, default.Model], off: str = "") -> Rankings:
    """`models` has, for each project, the one that was trained without it. The signal `off` gets no weight."""
    rankings = {}
    for project, own in examples.items():
        model = {
            stage: {
                name: weight * (name not in (off, f"brief_{off}", f"report_{off}")) for name, weight in weights.items()
            }
            for stage, weights in models[project].items()
        }
        rankings[project] = [(each, *each.ranking(model)) for each in own]
    return rankings


def report_ranking(title: str, rankings: Rankings) -> None:
    scores = {
        project: questions.score(each.scored(rows) for each, rows, _ in own if not each.question.kind)
        for project, own in rankings.items()
    }
    own = questions.cells([scores.pop(OWN)])[0]
    kinds: dict[str, list[bool]] = defaultdict(list)
    fixes = []
    for each, rows, _ in (each for own in rankings.values() for each in own if each[0].question.kind):
        if each.question.kind == reports.REPORT:
            fixes.append(reports.finds(each.question, each.named(rows[: reports.HITS])))
        else:
            kinds[each.question.kind].append(bool(each.needed(rows[:1]).any()))
    found = " / ".join(f"{fmean(each):.3f}" for each in zip(*fixes, strict=True))
    firsts = ", ".join(f"{kind} {fmean(hits):.2f}" for kind, hits in kinds.items())
    print_row([title, *questions.cells(list(scores.values())), own, found, firsts])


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


def train_presence(
    workspaces: Mapping[str, Workspace], asked: Mapping[str, Sequence[Question]], model: str, examples: set[str]
) -> learned.Weights:
    cases = presence.cases(workspaces, asked, model, examples)
    weights = {
        name: presence.fit([each for each in cases if name not in (each.project, each.source)], OFF[model])
        for name in workspaces
    }
    for form, is_own in (("whole", False), ("whole", True), ("removed", True), ("small", False), ("small", True)):
        meant = [each for each in cases if each.form == form and (each.project == each.source) == is_own]
        meant = [each for each in meant if is_own or each.source not in examples]
        shares = {
            name: fmean(not each.is_found(own) for each in meant if each.project == name)
            for name, own in weights.items()
        }
        mean = fmean(share for name, share in shares.items() if name not in examples)
        title = f"{model}, {form}, {'own' if is_own else 'other'} questions"
        print_row([title, *(f"{share:.2f}" for share in shares.values()), f"{mean:.3f}"])
    return presence.fit(cases, OFF[model])


def _reported(projects: Collection[str], folder: Path, releases: Path) -> dict[str, list[tuple[Question, Workspace]]]:
    paths, indexed = {name: folder / f"{name}.jsonl" for name in projects}, cache(Workspace.read)
    return {
        name: [(each, indexed(root)) for each, root in reports.read(path, releases)]
        for name, path in paths.items()
        if path.exists()
    }


def _everyday(corpora: Path) -> dict[str, list[Question]]:
    """The questions that train the evidence, for those of their projects that are at hand."""
    paths = sorted(Path(__file__).with_name("examples").glob("evidence/*.jsonl"))
    return {
        path.stem: [replace(each, files=frozenset(span.path for span in each.spans)) for each in read(path)]
        for path in paths
        if (corpora / path.stem).is_dir()
    }


def main() -> None:
    parser = questions.parser(__doc__)
    parser.add_argument("--ablate", action="store_true", help="also score with each signal switched off")
    parser.add_argument("--write", action="store_true", help="train on all projects, and replace the shipped weights")
    parser.add_argument("--reports", nargs=2, type=Path, metavar=("REPORTS", "RELEASES"), help="bug reports too")
    arguments = parser.parse_args()
    asked = questions.read_projects(arguments)
    workspaces = {name: Workspace.read(arguments.corpora / name) for name in asked}
    more = {name: derived.questions(workspace) for name, workspace in workspaces.items()}
    print_row(["", *asked, *questions.MEANS, OWN, "bug reports", "the first hit is right, by kind of question"])
    workspaces[OWN] = Workspace.read(Path(__file__).parents[1], exclude=("/benchmarks/examples/",))
    asked[OWN] = list(intents.own_questions(workspaces[OWN]))
    reported = _reported(asked, *arguments.reports) if arguments.reports else {}
    models, rankings = {}, {}
    for model in default.MODELS:
        put = {name: [(each, own) for each in asked[name] + more.get(name, [])] for name, own in workspaces.items()}
        examples = {
            name: [Example(each, own, own.matches(each.text, model)) for each, own in pairs + reported.get(name, [])]
            for name, pairs in put.items()
        }
        apart = {project: _fit(examples, OFF[model], project) for project in examples}
        models[model], rankings[model] = apart[OWN], held_out(examples, apart)
        report_ranking(model, rankings[model])
        signals = [name for name in models[model]["support"] if not name.startswith(("bias", "report_"))]
        for signal in signals if arguments.ablate and not OFF[model] else ():
            report_ranking(f"without {signal}", held_out(examples, apart, signal))
    report_calibration(rankings["with_vector"])
    classifier = train_intent(asked[OWN])
    report_thresholds(rankings["with_vector"], classifier)
    asked = {name: own + [each for each, _ in reported.get(name, [])[::4]] for name, own in asked.items()}
    everyday = _everyday(arguments.corpora)
    asked, workspaces = (
        asked | everyday,
        workspaces | {each: Workspace.read(arguments.corpora / each) for each in everyday},
    )
    print_row(["`found` is false", *asked, "mean, without the examples"])
    found = {model: train_presence(workspaces, asked, model, set(everyday)) for model in default.MODELS}
    trained = {"ranker": models, "intent": classifier, "presence": found}
    for name, weights in trained.items() if arguments.write else ():
        rows = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in weights.items())  # type: ignore[attr-defined]
        Path(learned.__file__).with_name("weights").joinpath(f"{name}.json").write_text("{" + ",\n".join(rows) + "}\n")


if __name__ == "__main__":
    main()
