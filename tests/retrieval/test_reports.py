"""A pasted bug report is read by its title and its prose, and not by its logs."""

import pytest

from benchmarks.training import reports as measure
from fgt_lsp.evaluation.questions import Lines, Question
from fgt_lsp.index.data.roles import Role
from fgt_lsp.question.query import MAX_STEMS, parse

TITLE = "An expired coupon still lowers the total"
PROSE = """Hello, we have had several customers who got a discount that they should not have had.
As far as I can see, the documentation says that this cannot happen, and nothing in the changelog mentions it."""
LOG = """$ ./run.py --verbose
charge_card gateway=live token=abc amount=1299 status=ok
print_label parcel=77 carrier=post status=ok
reserve_stock article=kettle count=1 levels=3"""
REPORT = f"{TITLE}\n\n{PROSE}\n\n{LOG}"
TEMPLATE = "<!--\nThanks for taking the time to report this!\nPlease give a title first.\n-->\n"


@pytest.mark.parametrize("text", [REPORT, REPORT.replace("\n", "\r\n"), f"{TEMPLATE}# {REPORT}"], ids=range(3))
def test_the_function_to_change_comes_before_those_in_the_log(shop, text):
    search = shop.search(text)
    assert (search.hits[0].name, search.found) == ("Cart.apply_coupon", True)


def test_the_authors_own_names_do_not_get_a_report_refused(shop):
    assert shop.search(f"{REPORT}\nclass ZebraKiosk(QuokkaBooth): my_walrus = fetch_narwhal(tame_ocelot)").found


def test_words_count_by_where_they_stand():
    query = parse(REPORT)
    assert query.stems["coupon"].weight > query.stems["discount"].weight > query.stems["gateway"].weight
    assert "coupon" in query.title and "discount" not in query.title


def test_a_report_that_mentions_the_docs_does_not_ask_for_them():
    assert parse(REPORT).wanted is None
    assert parse(f"What do the docs say about coupons?\n{PROSE}").wanted == Role.DOCS


@pytest.mark.parametrize(
    "text",
    [
        f"Why does this fail?\n{LOG}",
        PROSE.replace("\n", " "),
        LOG * 20,
        f'Traceback (most recent call last):\n  File "a.py", line 2, in run\n    start(engine)\nValueError: {PROSE}',
        "What does this change?\n--- a/a.md\n+++ b/a.md\n@@ -0,0 +1,2 @@\n+" + PROSE.replace("\n", "\n+"),
    ],
    ids=["question", "one line", "log", "traceback", "diff"],
)
def test_what_is_no_report(text):
    assert not parse(text).title


def test_a_long_log_does_not_push_the_description_out():
    noise = "\n".join(f"package{number} 1.0" for number in range(3 * MAX_STEMS))
    assert "discount" in parse(f"{TITLE}\n{noise}\n{PROSE}\n{noise.replace('package', 'plugin')}").stems


def test_a_report_counts_as_found_only_with_all_its_places():
    report = Question("", frozenset({"a.py"}), (Lines("a.py", 5, 5), Lines("a.py", 50, 50)))
    first, second = (Lines("a.py", 1, 9), "first"), (Lines("a.py", 40, 60), "second")
    others = [(Lines(f"{number}.py", 1, 9), "other") for number in range(9)]
    assert measure.finds(report, [first, *others[:8], second]) == (True, True)
    assert measure.finds(report, [first, *others, second]) == (True, False)
    assert measure.finds(report, [*others[:5], first, second]) == (False, True)
