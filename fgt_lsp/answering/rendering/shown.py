"""The form in which every face shows a look-up's result."""

from fgt_lsp.answering.rendering import history_page, map_page
from fgt_lsp.answering.rendering.finding import Finding
from fgt_lsp.references import outline
from fgt_lsp.results import Calls, History, Impact, Map, Row, Trace


def rows(lookup: str, result: Calls | Trace | Impact) -> list[Row]:
    if isinstance(result, Calls):
        return outline.of_calls(result, incoming=lookup == "callers")
    return outline.of_trace(result) if isinstance(result, Trace) else outline.of_impact(result)


def page(result: Map | History) -> Finding:
    return map_page.page(result) if isinstance(result, Map) else history_page.page(result)
