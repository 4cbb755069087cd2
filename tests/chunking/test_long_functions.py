"""Heads, and where a long function is cut."""

from pathlib import Path

import pytest

from fgt_lsp.index.data import analysis
from fgt_lsp.index.data.document import Document, FileKey
from tests.chunking.test_chunking import chunks_of


def repeated(statement, count=80):
    return "".join(statement.replace("N", str(number)) for number in range(count))


def parts(text, file_format):
    """Each chunk's name, its first line, and the text of its heads."""
    lines = text.split("\n")
    return [
        (each.name, lines[each.start - 1].strip(), ["\n".join(lines[first - 1 : last]) for first, last in each.heads])
        for each in chunks_of(text + "\n" * 60, file_format)
    ]


PYTHON = (
    '@final\nclass Kite(Toy):\n    """Flies."""\n\n    @cache\n    def fly(\n        self,\n    ):\n        # Up.\n'
    + repeated("        # Step N.\n        height = climb(\n            N,\n\n            wind,\n        )\n")
)
BRACES = repeated("    // Step N.\n    climb(\n      N,\n\n      wind_from_the_north_west,\n    );\n")


@pytest.mark.parametrize(
    ("file_format", "text", "name", "heads"),
    [
        ("python", PYTHON, "Kite.fly", ["class Kite(Toy):", "    def fly(\n        self,\n    ):"]),
        (
            "typescript",
            f"@Toy()\nexport class Kite {{\n  @Log()\n  fly(a: A,\n    b: B) {{\n{BRACES}  }}\n}}",
            "Kite.fly",
            ["export class Kite {", "  fly(a: A,\n    b: B) {"],
        ),
        ("javascript", f"const fly = memo((\n  a) => {{\n{BRACES}}});", "fly", ["const fly = memo((\n  a) => {"]),
        ("go", f"// Fly flies.\nfunc (k Kite) Fly() {{\n{BRACES}}}", "Kite.Fly", ["func (k Kite) Fly() {"]),
        (
            "rust",
            f"impl Toy for Kite {{\n  #[inline]\n  fn fly<T>()\n  where T: Wind,\n  {{\n{BRACES}  }}\n}}",
            "Kite.fly",
            ["impl Toy for Kite {", "  fn fly<T>()\n  where T: Wind,\n  {"],
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isalpha() else "",
)
def test_a_later_part_starts_at_a_statements_comment_and_knows_its_signature(file_format, text, name, heads):
    first, *later = [part for part in parts(text, file_format) if part[0] == name]
    assert first[2] == heads[:-1]
    assert later and all("Step" in line and found == heads for _, line, found in later)


def test_a_statement_that_is_too_large_is_cut_inside_and_others_stay_whole():
    branch = "        if wind > N:\n" + "            climb(wind, height, N)\n" * 9
    text = "def fly():\n    for wind in winds:\n" + repeated(branch, 15)
    assert [line for _, line, _ in parts(text, "python")] == [
        "def fly():",
        "if wind > 4:",
        "if wind > 8:",
        "if wind > 11:",
    ]


def test_a_head_has_at_most_eight_lines():
    text = "class Kite(\n" + repeated("    BaseN,\n", 20) + "):\n    def fly(self): ...\n"
    assert chunks_of(text + "\n" * 60, "python")[1].heads == ((1, 8),)


def test_only_a_later_part_is_embedded_with_its_signature():
    data = PYTHON.encode()
    outline, _, _ = analysis.split(analysis.analyse(data, "python"))
    document = Document(FileKey(Path(), "kite.py"), data, outline, 0)
    assert [each.heads for each in document.chunks][:3] == [(), ((2, 2),), ((2, 2), (6, 8))]
    assert document.text_to_embed(1) == document.text_of(1)
    assert document.text_to_embed(2) == "    def fly(\n        self,\n    ):\n" + document.text_of(2)
