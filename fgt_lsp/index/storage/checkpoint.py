"""A workspace's whole snapshot in one file, so that a start need only look at its files' stamps.

The file is a series of sections, each after its size and before its checksum: JSON that lists the documents, then each
part's texts and arrays. It is replaced in one step, and read only by the very code that wrote it.
"""

import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgt_lsp.index.data.analysis import Bytes, versions
from fgt_lsp.index.data.document import Document, FileKey
from fgt_lsp.index.data.segment import Part, Segment
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.storage.store import CHECKPOINT_PREFIX, Damaged
from fgt_lsp.workspace.folder import Folder, Stamp

_ARRAYS = ("sizes", "roles", "lengths", "chars", "postings", "ties", "vectors", "signs")
_PIECE_BYTES = 1 << 22
_NUMBER_BYTES = 8


class Checkpoint(NamedTuple):
    """`embedder` is the identity of the one that made the vectors. A document without a stamp is left out."""

    snapshot: Snapshot
    stamps: Mapping[FileKey, Stamp]
    embedder: str


def build_of(package: Path) -> bytes:
    """A hash of all the code and weights in `package`, and of the versions of the libraries that analyse a file."""
    files = sorted(path for pattern in ("*.py", "*.scm", "*.json") for path in package.rglob(pattern))
    return hashlib.sha256(versions().encode() + b"".join(path.read_bytes() for path in files)).digest()


# Taken on import: later, an upgrade may have replaced the files of the code that is running.
BUILD = build_of(Path(__file__).parents[2])


def path_for(cache_dir: Path, folders: Sequence[Folder], embedder: str) -> Path:
    """`embedder` is the setting."""
    scope = ascii((embedder, [folder.identity for folder in folders])).encode()
    return cache_dir / f"{CHECKPOINT_PREFIX}{hashlib.sha256(scope).hexdigest()[:20]}"


def size_of(snapshot: Snapshot) -> int:
    arrays = (getattr(part.segment, name) for part in snapshot.parts for name in _ARRAYS)
    texts = sum(len(each.data) + len(each.outline) for each in snapshot.documents())
    return texts + sum(array.nbytes for array in arrays if array is not None)


def save(path: Path, roots: list[Path], checkpoint: Checkpoint) -> None:
    heads: list[dict[str, Any]] = []
    sections: list[list[Bytes]] = [[BUILD]]
    for part in checkpoint.snapshot.parts:
        rows: list[tuple[object, ...]] = []
        texts: list[Bytes] = []
        for document, is_current in zip(part.segment.documents, part.current.tolist(), strict=True):
            stamp = checkpoint.stamps.get(document.key) if is_current else None
            pieces = (document.outline, document.data) if stamp else (b"", b"")
            rows.append(
                (roots.index(document.key.root), document.key.path, document.modified, stamp, *map(len, pieces))
            )
            texts += pieces
        arrays = {name: getattr(part.segment, name) for name in _ARRAYS} | {"embedded": part.embedded}
        present = {name: array for name, array in arrays.items() if array is not None}
        heads.append(
            {"documents": rows, "arrays": {name: (each.dtype.str, each.shape) for name, each in present.items()}}
        )
        sections.append(texts)
        sections.extend([_bytes_of(each)] for each in present.values())
    sections.insert(1, [json.dumps({"embedder": checkpoint.embedder, "parts": heads}).encode()])
    handle, scratch = tempfile.mkstemp(prefix=f"{path.name}-", dir=path.parent)
    try:
        with open(handle, "wb") as file:
            for section in sections:
                _write(file, section)
        os.replace(scratch, path)
    finally:
        Path(scratch).unlink(missing_ok=True)


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _write(file: IO[bytes], pieces: Sequence[Bytes]) -> None:
    file.write(sum(map(len, pieces)).to_bytes(_NUMBER_BYTES))
    checksum = 0
    for piece in pieces:
        for start in range(0, len(piece), _PIECE_BYTES):
            copy = bytes(piece[start : start + _PIECE_BYTES])  # vectors may arrive between the sum and the write
            checksum = zlib.crc32(copy, checksum)
            file.write(copy)
    file.write(checksum.to_bytes(_NUMBER_BYTES))


def load(path: Path, roots: list[Path]) -> Checkpoint | None:
    """None if another version wrote it."""
    stamps: dict[FileKey, Stamp] = {}
    with path.open("rb") as file:
        if _read(file).tobytes() != BUILD:
            return None
        head = json.loads(_read(file).tobytes())
        parts = [_read_part(file, each, roots, stamps) for each in head["parts"]]
    return Checkpoint(Snapshot(parts), stamps, head["embedder"])


def _read_part(file: IO[bytes], head: dict[str, Any], roots: list[Path], stamps: dict[FileKey, Stamp]) -> Part:
    texts, offset, documents, current = _read(file).data, 0, [], []
    for root, name, modified, stamp, outline_size, data_size in head["documents"]:
        key, middle = FileKey(roots[root], name), offset + outline_size
        documents.append(Document(key, texts[middle : middle + data_size], texts[offset:middle], modified))
        current.append(stamp is not None)
        if stamp:
            stamps[key] = tuple(stamp)
        offset = middle + data_size
    arrays = {name: _read(file).view(dtype).reshape(shape) for name, (dtype, shape) in head["arrays"].items()}
    embedded = arrays.pop("embedded")
    return Part(Segment(documents, **arrays), np.array(current, bool), embedded)


def _read(file: Any) -> NDArray[Any]:
    size = int.from_bytes(file.read(_NUMBER_BYTES))
    if size > os.fstat(file.fileno()).st_size:
        raise Damaged("a size is wrong")
    data = np.empty(size, np.uint8)
    if file.readinto(data) != size or file.read(_NUMBER_BYTES) != zlib.crc32(data.data).to_bytes(_NUMBER_BYTES):
        raise Damaged("a checksum is wrong")
    return data
