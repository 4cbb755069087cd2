"""Sections of data and of pages, and the scripts of components."""

import json

import pytest

from tests.chunking.test_chunking import chunks, chunks_of, outline, uses
from tests.chunking.test_long_functions import parts, repeated

LONG = "wind " * 200  # one is too large to join its neighbours, and two do not fit a chunk


def test_yaml_is_named_by_the_path_of_its_keys():
    text = f"""
        name: sky
        on: push
        jobs:
          # Up.
          fly:
            run: |
              not_a_key: {LONG}
          land:
            steps:
            - name: Reel in
              run: {LONG}
            - run: {LONG}
        """
    assert outline(text, "yaml") == [
        "1-2 section name, on",
        "3-7 section jobs.fly",
        "8-11 section jobs.land.steps[Reel in]",
        "12-12 section jobs.land.steps[1]",
    ]
    assert chunks(text, "yaml")[-1].heads == ((3, 3), (8, 8), (9, 9))


def test_toml_is_cut_at_tables_outside_strings():
    text = f'''
        [project]
        about = """
        [not.a.table]
        {LONG}"""

        # Up.
        [[tool."sky".kites]]
        about = "{LONG}"
        '''
    assert outline(text, "toml") == ["1-4 section project", "6-8 section tool.sky.kites"]


def test_json_is_named_by_the_path_of_its_keys():
    text = json.dumps({"about": LONG, "kites": [{"about": LONG, "id": "box"}, {"about": LONG}]}, indent=2)
    assert outline(text, "json") == ["1-2 section about", "3-7 section kites[box]", "8-12 section kites[1]"]


@pytest.mark.parametrize(
    ("file_format", "text"),
    [("json", f'{{\n "a": "{LONG}\n "b": "{LONG}"'), ("yaml", f'\na: ["{LONG}\nb: {{{{ {LONG} }}}}')],
    ids=["json", "yaml"],
)
def test_data_that_does_not_parse_keeps_its_sections(file_format, text):
    assert [each.name for each in chunks(text, file_format)] == ["a", "b"]


def test_html_is_cut_at_headings_and_at_functions():
    text = """
        <html>
        <H1 class="big">Kites &amp; <em>tails</em></H1>
        <!-- <h2>Hidden</h2> -->
        <script>start("<h2>Quoted</h2>")</script>
        <h2>Flying</h2>
        <script>
        function fly() { climb() }
        </script>
        <p>More.</p>
        """
    assert outline(text, "html") == [
        "1-1 section",
        "2-4 section Kites & tails",
        "5-5 section Flying",
        "6-8 function fly",
        "9-9 section Flying",
    ]


def test_long_markup_is_cut_between_elements():
    _, *later = parts("<ul>\n" + repeated('  <li\n    id="kite-N"\n  >\n    <b>N</b>\n  </li>\n') + "</ul>", "html")
    assert later and {line for _, line, _ in later} == {"<li"}


def test_vue():
    text = """
        <template>
          <KiteTail @click="flyHigh" />
        </template>

        <script lang="ts">
        export default {
          data(): Sky {
            return {};
          },
          methods: {
            flyHigh() {
              climb();
            },
          },
        };
        </script>

        <style>
        p { color: red }
        </style>
        """
    assert outline(text, "vue") == [
        "1-3 section template",
        "5-6 module",
        "7-9 function data",
        "10-16 function flyHigh",
        "18-20 section style",
    ]
    template, _, _, fly, _ = chunks(text, "vue")
    assert (uses(text, "vue", template), fly.defines, uses(text, "vue", fly)[-1]) == (
        ("KiteTail", "flyHigh"),
        ("flyHigh",),
        "climb",
    )


def test_svelte():
    text = """
        <script context="module">
          export function fly() {
            climb();
          }
        </script>
        <script
          lang="ts">
          const land = (line: Line) => reel(line);
        </script>

        <button on:click={land}>Land</button>
        """
    assert outline(text, "svelte") == ["1-5 function fly", "6-7 module", "8-9 function land", "11-11 section"]


def test_a_long_function_in_a_component_knows_its_signature():
    text = (
        "<p/>\n<script>\nfunction fly(a) {\n"
        + repeated("  climb(\n    N,\n    wind_from_the_west);\n")
        + "}\n</script>"
    )
    _, _, *later = parts(text, "svelte")
    assert later and all(part == ("fly", "climb(", ["function fly(a) {"]) for part in later)


def test_small_entries_join_so_that_thousands_of_keys_give_few_chunks():
    text = json.dumps({f"key{number}": number for number in range(20_000)}, indent=2)
    assert len(chunks_of(text, "json")) < len(text) / 1400
