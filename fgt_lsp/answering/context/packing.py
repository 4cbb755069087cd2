"""Making the most of the budget: no text twice, a method under its class's head, and neighbours as one excerpt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fgt_lsp.answering.context.numbered import is_whole, overlap
from fgt_lsp.answering.context.places import touches
from fgt_lsp.chunking import notebook
from fgt_lsp.chunking.chunk import CHARS_PER_TOKEN
from fgt_lsp.index.data.snapshot import Snapshot
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.results import Hit
from fgt_lsp.retrieval.evidence.passages import Passage
from fgt_lsp.retrieval.ranked import Ranked
from fgt_lsp.retrieval.rankers.reasons import label

_Key = tuple[str, int]  # a file and a line


@dataclass(frozen=True)
class Item:
    """A chunk, the heads of the definitions around it, and the text between it and the chunk before, if any."""

    hit: Hit
    heads: tuple[Hit, ...] = ()
    gap: str | None = None


def items(snapshot: Snapshot, ranked: Sequence[Ranked], muted: Sequence[Spot] = ()) -> list[Item]:
    """Of chunks that differ only in white space, such as vendored copies, the first stands for all."""
    distinct: dict[tuple[str, str], Ranked] = {}
    for each in ranked:
        distinct.setdefault((each.hit.name, "".join(each.hit.text.split())), each)
    return [_item(snapshot, each, muted) for each in distinct.values()]


def _item(snapshot: Snapshot, ranked: Ranked, muted: Sequence[Spot]) -> Item:
    (document, number), hit = snapshot.locate(ranked.row), ranked.hit
    if document.format == notebook.FORMAT:  # its cells are not neighbours in the file
        return Item(hit)
    chunk, heads = document.chunks[number], []
    for first, last in chunk.heads:
        [holder] = Spot(document, range(0), first, first).numbers
        opening = document.chunks[holder]
        lines = document.text_of(holder).split("\n")[first - opening.start : last - opening.start + 1]
        head = replace(hit, start=first, end=first + len(lines) - 1, kind=opening.kind, name=opening.name, signals={})
        head = replace(head, text="\n".join(lines), why=f"encloses {label(document, chunk)}")
        if lines and not any(touches(head, spot) for spot in muted):
            heads.append(head)
    return Item(hit, tuple(heads), document.text_before(number))


def quoted(passages: Sequence[Passage], before: Sequence[Item]) -> list[Item]:
    """Those that the items `before` do not show. The passages of one definition stay together, in their order."""
    groups: dict[object, list[Hit]] = {}
    for passage in passages:
        hit = passage.hit()
        if not any(overlap(item.hit, hit) for item in before):
            groups.setdefault((passage.document, passage.owner), []).append(hit)
    return [Item(hit) for group in groups.values() for hit in sorted(group, key=lambda each: each.start)]


def affordable(offered: Sequence[Item], count: Callable[[list[str]], list[int]], budget: int) -> list[Item]:
    """In order, those that fit `budget` as `count` measures them. A chunk that is too large makes way for smaller ones.

    None, if the first does not fit.
    """
    texts = list({hit.text: None for item in offered for hit in (item.hit, *item.heads)})
    tokens = dict(zip(texts, count(texts), strict=True))
    taken: list[Item] = []
    shown: dict[_Key, None] = {}
    for item in offered:
        new = [hit for hit in (item.hit, *item.heads) if hit is item.hit or (hit.uri, hit.start) not in shown]
        if (cost := sum(tokens[hit.text] for hit in new)) <= budget:
            budget -= cost
            taken.append(item)
            shown |= {(hit.uri, line): None for hit in new for line in range(hit.start, hit.end + 1)}
        elif not taken:
            break
    return taken


def expected(offered: Sequence[Item], budget: int) -> list[Hit]:
    """What a model will likely read, before there is one to count tokens."""
    taken = affordable(offered, lambda texts: [int(len(text) / CHARS_PER_TOKEN) for text in texts], budget)
    return arranged(taken or offered[:1])


def arranged(taken: Sequence[Item]) -> list[Hit]:
    """The excerpts, best first. What lies in one class or function stays together, in the order of its lines.

    An excerpt that joins several chunks has the name, score and reason of the best.
    """
    places = {id(item): place for place, item in enumerate(taken)}
    runs: list[tuple[int, Hit, tuple[Hit, ...]]] = []
    for item in sorted(taken, key=lambda each: (each.hit.uri, each.hit.start)):
        place, hit, heads = places[id(item)], item.hit, item.heads
        if runs and item.gap is not None and _meet(before := runs[-1][1], item.gap, hit):
            best, _, earlier = runs.pop()
            text = before.text + item.gap + hit.text
            hit = replace(before if best < place else hit, start=before.start, end=hit.end, text=text)
            place, heads = min(place, best), earlier + heads
        runs.append((place, hit, heads))
    groups: list[dict[int, Hit]] = []
    for _, hit, heads in sorted(runs, key=lambda run: run[0]):
        own = [next((run for _, run, _ in runs if _holds(run, head)), head) for head in heads] + [hit]
        keys = {(each.uri, each.start) for each in own}
        group = next((each for each in groups if keys & {(old.uri, old.start) for old in each.values()}), None)
        if group is None:
            groups.append(group := {})
        shown = {(old.uri, old.start) for each in groups for old in each.values()}
        group |= {each.start: each for each in own if (each.uri, each.start) not in shown}
    return [group[line] for group in groups for line in sorted(group)]


def _meet(before: Hit, gap: str, after: Hit) -> bool:
    return is_whole(before) and before.uri == after.uri and before.end + gap.count("\n") == after.start


def _holds(outer: Hit, inner: Hit) -> bool:
    return outer.uri == inner.uri and outer.start <= inner.start <= outer.end
