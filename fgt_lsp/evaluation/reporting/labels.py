"""How a report names, explains and prints each measure."""

from typing import NamedTuple


class Measure(NamedTuple):
    label: str
    meaning: str
    form: str = ".2f"
    is_yes_or_no: bool = False


MEASURES = {
    "right": Measure(
        "Right",
        "answers whose opening matches each pattern of `must` and none of `wrong`. That is the first paragraph, up to "
        "60 words, or 150 words for a flow, callers or a list, without code blocks. A refusal is right only for a "
        "false premise",
        ".1%",
        True,
    ),
    "evidence": Measure(
        "Evidence shown",
        "answers whose first 30 quoted lines, or 80 for a flow, callers or a list, have half of each labelled span",
        ".1%",
        True,
    ),
    "evidence_read": Measure("Evidence read", "answers whose model was given half of each labelled span", ".1%", True),
    "first_cited": Measure("First citation", "answers whose first citation has a labelled line", ".1%", True),
    "by_index": Measure("By the index", "questions that the index answered, so that no model was asked", ".1%", True),
    "unsupported": Measure(
        "Unsupported", "answers with a number, string or call that fgt marks as not borne out by the code", ".1%", True
    ),
    "total_seconds": Measure(
        "Seconds in all", "to the whole answer, with the model loaded, where the prompt was not in the cache", ".1f"
    ),
    "terms": Measure("Terms found", "the share of the question's terms that the answer has"),
    "loss": Measure("Loss", "in nats a token, on the first 128 tokens of the reference answer; lower is better", ".4f"),
    "score": Measure("Paper's score", "the answer's characters, and ten for each term found", ".0f"),
    "tokens": Measure("Tokens", "in the prompt", ".0f"),
    "seconds": Measure("Seconds", "to the first token, where the prompt was not in the cache", ".1f"),
    "spans": Measure("Lines read", "the share of the labelled definitions that the prompt has"),
    "across": Measure("Across files", "the lines read, on questions whose definitions lie in several files"),
    "files": Measure("File NDCG@10", "how early the labelled files come in the ranking"),
    "recall": Measure("Span recall", "the share of the labelled definitions in the ranking's first 2,048 tokens"),
    "cited": Measure("Cited", "the share of an answer's sentences that have a citation"),
    "copied": Measure("Copied", "the share of an answer's runs of eight words that stand in the prompt's code"),
    "invented": Measure("Invented", "answers with a name that is in no file, by a plain list of words", ".1%", True),
    "unmarked": Measure("Unmarked", "answers with such a name that is not marked as unverified", ".1%", True),
    "loops": Measure("Loops", "answers that show a sentence twice, or eight words four times", ".1%", True),
    "stopped": Measure("Loop stopped", "answers that were ended because they began to repeat", ".1%", True),
    "cut": Measure("Cut off", "answers that reached `max_new_tokens`", ".1%", True),
    "refused": Measure("Refused", "questions on which nothing was found, so that no model was asked", ".1%", True),
    "denies": Measure("Says so", "answers whose first sentence has a word of denial", ".1%", True),
}
SHARES = ("terms", "spans", "across", "files", "recall", "cited", "copied")  # these end at 1
