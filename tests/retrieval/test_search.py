"""The default ranker and `related`, through the public API."""

import pytest

import fgt_lsp
from fgt_lsp import Place, UsageError
from tests.support import ENCODER, paths, write


@pytest.mark.parametrize("embedder", ["none", ENCODER])
@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("preheat_oven", "bakery/oven.py"),
        ("preheatOven", "bakery/oven.py"),
        ("Where is `MAX_HEAT` set?", "bakery/oven.py"),
        ("How are loaves baked?", "bakery/bread.py"),
        ("till", "bakery/till.py"),
        ("test_limit", "tests/test_oven.py"),
    ],
)
def test_the_best_hit(bakery, engine_for, encoder_folder, embedder, query, first):
    search = engine_for(bakery, embedder=embedder).search(query)
    assert (search.hits[0].path, search.found, search.complete) == (first, True, True)
    assert all(0 < hit.score < 1 for hit in search.hits)


def test_the_encoder_finds_what_shares_no_word(bakery, engine_for, encoder_folder):
    assert paths(engine_for(bakery, embedder=ENCODER).search("VAT on purchases"))[0] == "bakery/till.py"


def test_source_comes_before_tests_and_docs_that_say_the_same(root, engine_for):
    text = "def rotate_keys():\n    'Rotate the signing keys.'"
    engine = engine_for(write(root, dict.fromkeys(["docs/a.md", "tests/a.py", "z/a.py"], text) | {"b.py": "x = 1"}))
    assert paths(engine.search("how are signing keys rotated?"))[0] == "z/a.py"


@pytest.mark.parametrize("folder", ["v3", "v4"])
@pytest.mark.parametrize(
    "form", ["In {}, how are signing keys rotated?", "rotating {} signing keys", "rotate_keys in the {} package"]
)
def test_a_named_folder_chooses_between_namesakes(root, engine_for, form, folder):
    files = {"v3/keys.py": "def rotate_keys():\n    'Rotate the signing keys.'", "v4/a.py": "def rotate_keys(): sign()"}
    [hit] = engine_for(write(root, files | {"b.py": "x = 1"})).search(form.format(folder), 1).hits
    assert hit.path.startswith(folder)
    assert "in the folder that the question names" in hit.why


@pytest.mark.parametrize(
    "query",
    ["In a bakery, how is the oven preheated?", "Inside oven, what heats?", "bakery oven", "log:\nin bakery/ oven"],
)
def test_a_folders_word_alone_does_not_name_it(bakery, engine_for, query):
    assert {hit.signals["named_folder"] for hit in engine_for(bakery).search(query).hits} == {0}


def test_a_hit_says_where_it_is_and_why(bakery, engine_for):
    search = engine_for(bakery).search("where is add_sales_tax", 1)
    [hit] = search.hits
    assert (search.selected, search.intent) == (1, "lookup")
    assert (hit.uri, hit.start, hit.end) == ((bakery / "bakery/till.py").as_uri(), 1, 3)
    assert hit.text == (bakery / hit.path).read_text().strip()
    assert hit.why.startswith("defines add_sales_tax")


def test_nothing_is_found_on_a_foreign_subject(bakery, engine_for, encoder_folder):
    assert not engine_for(bakery, embedder=ENCODER).search("kubernetes ingress").found


@pytest.mark.parametrize(
    "query", ["???", "the", '"; DROP TABLE x; --', "\ud800", "a " * 40_000, "[SEP] <|endoftext|>"], ids=range(6)
)
def test_no_query_is_an_error(bakery, engine_for, encoder_folder, query):
    assert engine_for(bakery, embedder=ENCODER).search(query).complete


def test_related_follows_names_both_ways(bakery, engine_for):
    engine = engine_for(bakery)
    users = {hit.path: hit.why for hit in engine.related(Place("bakery/oven.py", 6)).hits}
    verbs = {"bakery/bread.py": "calls", "tests/test_oven.py": "tests", "README.md": "documents"}
    assert users == {path: f"{verb} preheat_oven" for path, verb in verbs.items()}
    assert engine.related(Place(str(bakery / "bakery/bread.py"), 6)).hits[0].why == "defines preheat_oven"


def test_a_helper_inside_a_function_is_not_what_other_files_call(root, engine_for):
    inner = "def outer():\n    def extend():\n        pass\n" + "\n" * 60
    engine = engine_for(write(root, {"a.py": inner, "b.py": "from a import outer; keys.extend(outer())"}))
    assert [hit.why for hit in engine.related(Place("b.py", 1)).hits] == ["defines outer"]


@pytest.mark.parametrize(
    ("place", "words"),
    [
        (Place("nope.py", 1), "no file nope.py"),
        (Place("../work/../../etc/passwd", 1), "no file"),
        (Place("bakery/oven.py", 99), "ends before line 99"),
        (Place("bakery/oven.py", 0), "count from 1"),
        (Place(".env", 1), "secrets"),
    ],
)
def test_a_wrong_place_is_named(bakery, engine_for, place, words):
    with pytest.raises(UsageError, match=words):
        engine_for(write(bakery, {".env": "A=1"})).related(place)


def test_several_folders_keep_their_files_apart(root, engine_for):
    write(root, {"north/util.py": "def melt_ice(): pass", "south/util.py": "def count_penguins(): pass"})
    engine = engine_for(root / "north", root / "south", root / "south")
    [hit] = engine.search("penguins").hits
    assert (hit.path, hit.uri) == ("util.py", (root / "south/util.py").as_uri())
    with pytest.raises(UsageError, match="absolute path"):
        engine.related(Place("util.py", 1))


def test_a_hits_uri_is_a_place(root, engine_for):
    engine = engine_for(write(root, {"où 50%/a.py": "def melt_ice(): pass", "b.py": "melt_ice()"}))
    [hit] = engine.related(Place("b.py", 1)).hits
    assert [each.path for each in engine.related(Place(hit.uri, hit.start)).hits] == ["b.py"]


def test_the_public_api(bakery):
    with fgt_lsp.Engine(bakery, {"embedder": "none"}) as engine:
        search = engine.search("tax").to_json()
        assert set(search) == {"hits", "selected", "intent", "found", "complete", "more"}
        assert set(search["hits"][0]) == {
            "path",
            "uri",
            "start",
            "end",
            "kind",
            "name",
            "score",
            "signals",
            "why",
            "text",
        }
        for wrong in (" \n", "x" * 100_001):
            with pytest.raises(UsageError, match="The question is"):
                engine.search(wrong)
    with pytest.raises(fgt_lsp.FgtError, match="closed"):
        engine.search("tax")
    with pytest.raises(UsageError, match="no folder"):
        fgt_lsp.Engine(bakery / "missing")


def test_a_reason_names_only_the_parts_of_a_word_that_match(bakery, engine_for):
    assert engine_for(bakery).search("add_sales_bonus").hits[0].why == "mentions add, sales"
