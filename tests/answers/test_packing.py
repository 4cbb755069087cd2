"""What the budget buys."""

import pytest

from fgt_lsp import Place
from fgt_lsp.answering.context import packing, places
from fgt_lsp.index.view import View
from tests.shop import SHOP
from tests.support import write

CART = "shop/cart.py"


@pytest.fixture
def pack(root, engine_for):
    def run(*wanted, budget=10_000, mute=(), more=None):
        """`wanted` are places, best first. A character costs a token."""
        engine = engine_for(write(root, SHOP | (more or {})))
        engine.reindex()
        index = engine.session.runtime.parts.index
        where = View(index, index.snapshot)
        ranked = places.pinned([where.spot(Place(*each)) for each in wanted], [], "wanted")
        items = packing.items(index.snapshot, ranked, [where.spot(Place(*each)) for each in mute])
        excerpts = packing.arranged(packing.affordable(items, lambda texts: list(map(len, texts)), budget))
        for hit in excerpts:
            assert hit.text == "\n".join((root / hit.path).read_text().split("\n")[hit.start - 1 : hit.end])
        return [(hit.path, hit.start, hit.end) for hit in excerpts]

    return run


def test_methods_stand_under_one_head_in_the_order_of_their_lines(pack):
    found = pack((CART, 40), ("shop/stock.py", 4), (CART, 23))
    assert found == [(CART, 6, 6), (CART, 23, 25), (CART, 40, 42), ("shop/stock.py", 1, 6)]


def test_neighbours_become_one_excerpt(pack):
    assert pack((CART, 27), (CART, 23), (CART, 30)) == [(CART, 6, 6), (CART, 23, 32)]


def test_a_head_is_not_repeated_beside_its_class(pack):
    assert pack((CART, 27), (CART, 6)) == [(CART, 6, 9), (CART, 27, 28)]


def test_a_muted_head_stays_out(pack):
    assert pack((CART, 27), mute=[(CART, 6)]) == [(CART, 27, 28)]


def test_a_copy_is_read_once(pack):
    copy = {"old/stock.py": SHOP["shop/stock.py"].replace("LEVELS = {}", "LEVELS={}")}
    assert pack(("shop/stock.py", 1), ("old/stock.py", 1), more=copy) == [("shop/stock.py", 1, 6)]


def test_a_chunk_that_is_too_large_makes_way_for_a_smaller_one(pack):
    found = pack(("shop/utils.py", 1), ("shop/checkout.py", 1), ("shop/parcel.py", 1), budget=150)
    assert [path for path, _, _ in found] == ["shop/utils.py", "shop/parcel.py"]
