"""A look-up's result as a model reads it: within an allowance, and without lines that are muted or read already."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fgt_lsp.answering.context import numbered
from fgt_lsp.answering.context.numbered import Count, Entry
from fgt_lsp.answering.rendering import shown
from fgt_lsp.answering.rendering.finding import counted
from fgt_lsp.index.data.document import MAX_SHOWN_CHARS
from fgt_lsp.index.data.spot import Spot
from fgt_lsp.index.view import View
from fgt_lsp.references.symbols import MAX_TEXT_CHARS
from fgt_lsp.results import Evidence, History, Hit, Located, Map, Place, Quote, Row, Search, Shown
from fgt_lsp.text import one_line, shortened

NEW_HITS = 5  # of a search
MAX_ROWS = 60
CUT = "(The rest is left out, for lack of room.)\n"
MUTED = "(The user has muted some of this code.)\n"


@dataclass(frozen=True)
class Giving:
    """`why` becomes the reason of each new chunk."""

    view: View
    muted: Sequence[Spot]
    read: Sequence[Hit]
    count: Count
    allowance: int
    why: str

    def of(self, tool: str, result: Located) -> tuple[list[Entry], str]:
        """With a few words on it for the user, unless it is code."""
        if isinstance(result, History | Map):
            entries = [Entry(f"{line}\n") for line in shown.page(result).written(links=False).split("\n") if line]
            return self._within(entries), counted(len(result.commits), "commit") if isinstance(result, History) else ""
        if isinstance(result, Search | Shown | Evidence):
            hits = result.hits if isinstance(result, Search) else list(map(_hit, result.quotes))
            return self._code(hits, NEW_HITS if isinstance(result, Search) else len(hits)), ""
        rows = shown.rows(tool, result)
        places = sum(bool(row.uri and row.depth) for row in rows)
        return self._within(list(self._rows(rows))), counted(places, "line") if places else "nothing found"

    def _code(self, hits: Sequence[Hit], most: int) -> list[Entry]:
        entries, taken, left = list[Entry](), list[Hit](), self.allowance
        for number, hit in enumerate(hits):
            heard = list(numbered.unmuted([replace(hit, why=self.why)], self.muted))
            new = [piece for each in heard for piece in numbered.unread(each, [*self.read, *taken])]
            place = one_line(f"{hit.path}:{hit.start}-{hit.end} {hit.name}".rstrip())
            if [each.text for each in heard] != [hit.text]:
                entries.append(Entry(MUTED))
            elif [each.text for each in new] != [hit.text] and number < 2 * most:
                entries.append(Entry(f"(You have {'some' if new else 'all'} of {place} above.)\n", recalled=hit))
            for piece in new:
                if not (fitting := numbered.start_of(piece, self.count, left)):
                    return [*entries, Entry(CUT)]
                entries.append(Entry(numbered.written(fitting, taken[-1] if taken else None), fitting))
                taken.append(fitting)
                left -= self.count([entries[-1].text])[0]
                if fitting.text != piece.text:
                    return [*entries, Entry(f"(It goes on to line {piece.end}, which there is no room for.)\n")]
            if len(taken) >= most and most < len(hits):
                break
        return entries or [Entry("Nothing was found.\n")]

    def _rows(self, rows: Sequence[Row]) -> Iterator[Entry]:
        """A row that quotes a line gives it as a chunk, unless the model has read it."""
        seen = list(self.read)
        for row in rows[:MAX_ROWS]:
            spot = next(iter(self.view.spots(Place(row.uri, row.line))), None) if row.uri and row.depth else None
            words = [row.label, "(possible)" * (not row.sure), f"{row.path}:{row.line}" * bool(row.uri)]
            text = " " * row.depth + one_line(" ".join(filter(None, words)))
            if not spot:
                yield Entry(f"{text} {shortened(row.detail, MAX_TEXT_CHARS)}".rstrip() + "\n")
                continue
            line = spot.text if len(spot.text) <= MAX_TEXT_CHARS else row.detail
            hit = Hit(row.path, row.uri, row.line, row.line, "block", row.label, 0, {}, self.why, line)
            if not list(numbered.unmuted([hit], self.muted)):
                yield Entry(MUTED)
                continue
            new = numbered.unread(hit, seen)
            seen += new
            yield Entry(f"{text}: {one_line(line.strip())}\n", hit if new else None, recalled=None if new else hit)
        yield from [Entry(CUT)] * (len(rows) > MAX_ROWS)

    def _within(self, entries: Sequence[Entry]) -> list[Entry]:
        kept = numbered.first_entries(entries, self.count, self.allowance)
        return kept + [Entry(CUT)] * (len(kept) < len(entries))


def _hit(quote: Quote) -> Hit:
    text = "\n".join(line[:MAX_SHOWN_CHARS] for line in quote.text.split("\n"))
    return Hit(quote.path, quote.uri, quote.start, quote.end, "block", quote.name, 0, {}, "", text)
