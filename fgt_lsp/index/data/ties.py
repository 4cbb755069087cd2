"""Where each chunk stands in its file and its class, and the keys of its file's path."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from fgt_lsp.index.data import terms
from fgt_lsp.index.data.analysis import Column
from fgt_lsp.index.data.arrays import ranges
from fgt_lsp.index.data.document import Document
from fgt_lsp.index.data.terms import Field

_FOLDER_FILES = ("__init__", "index", "mod", "init", "lib")  # each stands for its folder


class Tie(IntEnum):
    NUMBER = 0  # of the chunk in its file
    CHUNKS = 1  # in that file
    PARENT = 2  # see `Column`
    SCOPE = 3


def module_of(path: str) -> str:
    return module_steps(path)[-1]


def module_steps(path: str) -> list[str]:
    """Its folders, and then the file's name without a suffix, unless the file stands for its folder."""
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    return folders if folders and stem in _FOLDER_FILES else [*folders, stem]


def path_keys(document: Document) -> dict[int, int]:
    in_path = dict.fromkeys(terms.keys_in(Field.PATH, document.path), 0)
    return in_path | terms.shares_of(Field.PATH, module_of(document.path))


def file_key(path: str) -> int:
    return terms.key_of(Field.FILE, path.rpartition("/")[2].lower())


def of(sizes: NDArray[np.intp], table: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """[row, `Tie`], from some documents' tables of `Column`s, one after the other."""
    own = np.column_stack([ranges(0, sizes), np.repeat(sizes, sizes)]).astype(np.uint32)
    return np.hstack([own, table[:, [Column.PARENT, Column.SCOPE]]])
