"""BM25 over the messages of the latest commits. The index is in memory, and follows HEAD."""

import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgt_lsp.events import check
from fgt_lsp.history.repository import Repository
from fgt_lsp.index.data import terms
from fgt_lsp.question.query import parse
from fgt_lsp.workspace.credentials.masking import masked

MAX_MESSAGE_CHARS = 4000  # that are indexed; the rest of a longer one is a log or a list
SATURATION, LENGTH_WEIGHT = 1.2, 0.6
MIN_SHARE = 0.3  # of the weight of the query's words, which a message has to hold
MERGE_SHARE = 0.5  # a merge only repeats what its commits say


class Indexed(NamedTuple):
    """Commits are numbered newest first. `keys` has all their terms, and `owners` the commit of each."""

    state: tuple[str, bool, int]
    ids: list[str]
    keys: NDArray[np.uint32]
    owners: NDArray[np.int32]
    is_merge: NDArray[np.bool_]
    is_cut: bool  # by `max_commits`

    def search(self, query: str) -> list[str]:
        """The ids, best first, and of equal ones the newest."""
        stems, count = parse(query).stems, len(self.ids)
        lengths = np.bincount(self.owners, minlength=count)
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / max(1, lengths.sum() / max(1, count)))
        scores, held, total = np.zeros(count), np.zeros(count), 0.0
        for stem, term in stems.items():
            times = np.bincount(self.owners[self.keys == terms.key_of(terms.Field.BODY, stem)], minlength=count)
            weight = term.weight * np.log1p((count + 1) / (np.count_nonzero(times) + 1))
            scores += weight * times / (times + damping)
            held += weight * (times > 0)
            total += weight if times.any() else term.weight
        scores *= np.where(self.is_merge, MERGE_SHARE, 1) * (held >= MIN_SHARE * total)
        return [self.ids[each] for each in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]]


class MessageIndex:
    """Any thread may use it."""

    def __init__(self) -> None:
        self._indexed: dict[tuple[Path, str], Indexed] = {}
        self._lock = threading.Lock()

    def of(self, repository: Repository, most: int, cancel: threading.Event) -> Indexed:
        key, state = (repository.top, repository.prefix), (repository.head, repository.is_shallow, most)
        with self._lock:
            if key not in self._indexed or self._indexed[key].state != state:
                self._indexed[key] = _indexed(repository, state, cancel)
            return self._indexed[key]


def _indexed(repository: Repository, state: tuple[str, bool, int], cancel: threading.Event) -> Indexed:
    head, _, most = state
    commits, rows = repository.log(f"--max-count={most + 1}", head, path=repository.prefix), []
    for commit in commits[:most]:
        check(cancel)
        message = masked(commit.message)  # or a search would confirm a guess
        subject = message.partition("\n")[0]
        text = f"{subject}\n{message}"[:MAX_MESSAGE_CHARS]  # so the subject counts twice
        rows.append(np.fromiter(terms.keys_in(terms.Field.BODY, text), np.uint32))
    return Indexed(
        state,
        [each.id for each in commits[:most]],
        np.concatenate([np.empty(0, np.uint32), *rows]),
        np.repeat(np.arange(len(rows), dtype=np.int32), np.array(list(map(len, rows)), int)),
        np.array([len(each.parents) > 1 for each in commits[:most]], bool),
        len(commits) > most,
    )
