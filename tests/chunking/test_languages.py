"""Each language's chunks, and the names that they define and use."""

import pytest

from fgt_lsp.answering.verification.mentions import in_span
from fgt_lsp.chunking import formats
from fgt_lsp.index.data.roles import Role, role_of
from tests.chunking.test_chunking import chunks, outline, uses
from tests.chunking.test_long_functions import parts, repeated
from tests.support import paths, write

# In each, `fly` calls `climb`. With it: the outline, and all that the file defines.
SAMPLES = {
    "java": (
        """
        package sky;

        /** A toy. */
        public class Kite<T> extends Toy {
            static final int MAX = 3;

            @Override
            public int fly(int wind) {
                return climb(wind);
            }

            interface Tail {
                void wag();
            }

            Kite() {
                super(MAX);
            }
        }
        """,
        "1-1 module, 3-5 class Kite, 7-10 function Kite.fly, 12-14 class Kite.Tail, 16-19 function Kite.Kite",
        "Kite MAX fly Tail wag",
    ),
    "kotlin": (
        """
        class Kite(val size: Int) {
            @Throws(Gust::class)
            fun fly(wind: Int): Int {
                return climb(wind)
            }

            companion object {
                fun make() = Kite(1)
            }
        }

        fun Kite.land() {
            reel(size)
        }

        fun `lands softly`() {
            reel(0)
        }
        """,
        "1-1 class Kite, 2-5 function Kite.fly, 7-10 function Kite.make, 12-14 function Kite.land,"
        " 16-18 function lands softly",
        "Kite size fly make land lands softly",
    ),
    "c": (
        """
        #define MAX 3
        int climb(int wind);

        typedef struct {
            int size;
        } kite;

        /* Up. */
        static int *fly(int wind)
        {
            return climb(wind);
        }

        int SKY_API land(void) {
            return reel(MAX);
        }
        """,
        "1-2 module, 4-6 class kite, 8-12 function fly, 14-16 function land",
        "MAX kite fly land",
    ),
    "cpp": (
        """
        #include <sky>
        namespace sky {

        class SKY_API Kite : public Toy {
         public:
          int size() const { return size_; }
        };

        template <typename T>
        int Box<T>::fly(int wind) {
          return climb(wind);
        }

        TEST(Kite, Lands) {
          reel(0);
        }

        }  // namespace sky
        """,
        "1-2 module, 4-4 class Kite, 5-7 function Kite.size, 9-12 function Box.fly, 14-18 function Kite.Lands",
        "Kite size fly Lands",
    ),
    "csharp": (
        """
        namespace Sky
        {
            public class Kite : Toy
            {
                public int Size { get; set; }

                /// <summary>Up.</summary>
                [Pure]
                public int fly(int wind)
                {
                    return climb(wind);
                }

        #if WINDY
                void Land() => Reel(0);
        #endif
            }
        }
        """,
        "1-2 module, 3-4 class Kite, 5-5 function Kite.Size, 7-12 function Kite.fly, 14-18 function Kite.Land",
        "Kite Size fly Land",
    ),
    "ruby": (
        """
        module Sky
          class Kite < Toy
            attr_reader :size

            # Up.
            def fly(wind)
              return climb(wind)
            end

            private

            def self.landed?
              reel(0)
            end
          end
        end
        """,
        "1-1 module Sky, 2-3 class Kite, 5-8 function Kite.fly, 10-16 function Kite.landed?",
        "Sky Kite size fly landed?",
    ),
    "php": (
        """
        <?php
        namespace Sky;

        class Kite extends Toy
        {
            const MAX = 3;

            #[Pure]
            public function fly($wind)
            {
                return climb($wind);
            }

            public function land()
            {
                reel(0);
            }
        }
        """,
        "1-2 module, 4-6 class Kite, 8-12 function Kite.fly, 14-18 function Kite.land",
        "Kite MAX fly land",
    ),
    "swift": (
        """
        struct Kite: Toy {
            let size: Int

            /// Up.
            func fly(wind: Int) -> Int {
                return climb(wind)
            }

            init() {
                size = 1
            }
        }

        extension Kite {
            var area: Int {
                size * size
            }
        }
        """,
        "1-2 class Kite, 4-7 function Kite.fly, 9-12 function Kite.init, 14-14 class Kite, 15-18 function Kite.area",
        "Kite size fly init area",
    ),
    "lua": (
        """
        local sky = require("sky")
        local Kite = {}

        --- Up.
        function Kite:fly(wind)
          return climb(wind)
        end

        Kite.land = function()
          reel(0)
        end
        """,
        "1-2 module, 4-7 function Kite.fly, 9-11 function Kite.land",
        "Kite fly land",
    ),
    "shell": (
        """
        MAX=3

        # Up.
        fly() {
          height=$(climb "$1")
        }

        function land {
          reel "$MAX"
        }
        """,
        "1-1 module, 3-6 function fly, 8-10 function land",
        "MAX fly land",
    ),
    "sql": (
        """
        CREATE TABLE IF NOT EXISTS sky."kite" (
            size int
        );
        CREATE INDEX by_size ON sky.kite (size);

        -- Up.
        CREATE OR REPLACE FUNCTION fly(wind int) RETURNS int AS $$
        BEGIN
            RETURN climb(wind);
        END;
        $$ LANGUAGE plpgsql;

        CREATE PROCEDURE [dbo].[land] AS
        BEGIN
            CREATE TABLE #line (length int);
        END
        GO
        """,
        "1-3 class sky.kite, 4-4 module, 6-11 function fly, 13-17 function dbo.land",
        "kite fly land",
    ),
}


@pytest.mark.parametrize("language", SAMPLES)
def test_definitions_and_references(language):
    text, expected, defined = SAMPLES[language]
    assert outline(text, language) == expected.split(", ")
    found = chunks(text, language)
    assert " ".join(dict.fromkeys(name for each in found for name in each.defines)) == defined
    [fly] = (each for each in found if "fly" in each.defines)
    assert "climb" in uses(text, language, fly) and "fly" not in uses(text, language, fly)


CALL = "    climb(\n      N,\n\n      wind_from_the_north_west\n    )"
SLASHES, BARE = f"    // Step N.\n{CALL};\n", f"    // Step N.\n{CALL}\n"


@pytest.mark.parametrize(
    ("language", "above", "signature", "statement", "below"),
    [
        ("java", "class Kite {\n  @Override\n", "  void fly(int a,\n      int b) {", SLASHES, "  }\n}"),
        ("kotlin", "", "fun fly(a: Int) {", BARE, "}"),
        ("c", "", "static void\nfly(int a)\n{", SLASHES, "}"),
        ("cpp", "", "template <class T>\nvoid Kite::fly(T a) {", SLASHES, "}"),
        ("csharp", "class Kite\n{\n  [Pure]\n", "  void fly(int a)\n  {", SLASHES, "  }\n}"),
        ("ruby", "", "def fly(a)", f"    # Step N.\n{CALL}\n", "end"),
        ("php", "<?php\n", "function fly($a)\n{", SLASHES, "}"),
        ("swift", "", "func fly(a: Int) {", BARE, "}"),
        ("lua", "", "local function fly(a)", f"    -- Step N.\n{CALL}\n", "end"),
        ("shell", "", "fly() {", "  # Step N.\n  if windy; then\n\n    climb N\n  fi\n", "}"),
        ("sql", "", "CREATE PROCEDURE fly(a int)\nBEGIN", f"    -- Step N.\n    CALL{CALL};\n", "END;"),
    ],
    ids=lambda value: value if value in SAMPLES else "",
)
def test_a_long_function_is_cut_at_statements_and_each_part_knows_its_signature(
    language, above, signature, statement, below
):
    text = f"{above}{signature}\n{repeated(statement)}{below}"
    _, *later = (part for part in parts(text, language) if part[0].endswith("fly"))
    assert later and all("Step" in line and heads[-1] == signature for _, line, heads in later)


@pytest.mark.parametrize("text", ["BODY", "class Kite:\nBODY"], ids=["file", "class"])
def test_code_outside_functions_is_cut_at_statements_too(text):
    indent = "    " if "class" in text else ""
    body = repeated(f"{indent}wind_N = Field(\n{indent}    N,\n\n{indent}    'from the north west',\n{indent})\n")
    _, *later = parts(text.replace("BODY", body), "python")
    assert later and all(line.endswith("= Field(") for _, line, _ in later)


def test_branches_of_the_preprocessor_that_each_open_a_bracket():
    text = """
        #ifdef WINDY
        int fly(int wind) {
        #else
        int fly(void) {
        #endif
            return 1;
        }
        int land(void) { return 0; }
        """
    assert outline(text, "c") == ["1-7 function fly", "8-8 function land"]


@pytest.mark.parametrize(
    ("first_line", "kind"), [("#!/usr/bin/env -S bash -e", "function"), ("#!/bin/sh", "function"), ("Notes", "block")]
)
def test_a_file_without_a_suffix_goes_by_its_first_line(first_line, kind):
    assert chunks(f"{first_line}\n\nfly() {{\n  climb\n}}", formats.format_of("bin/fly"))[-1].kind == kind


ROLES = {
    Role.SOURCE: "Kite.java kite.h Kite.vue schema.sql bin/fly Rakefile Contest.kt Latest/Kite.swift AUDIT.java"
    " app/src/main/java/com/example/sky/Kite.java src/main/kotlin/security/spec/Kite.kt",
    Role.EXAMPLE: "examples/sky/src/main/java/com/Kite.java",
    Role.DOCS: "notes.txt docs/Kite.java",
    Role.OTHER: "package.json ci.YML pyproject.toml index.html site.css CMakeLists.txt dev-requirements.txt",
    Role.TEST: "src/test/java/Kite.java src/androidTest/Kite.kt URLTest.java KiteIT.java Sky.Tests/Kite.cs"
    " Tests/Kite.swift SkyUITests/Kite.swift kite_spec.rb kite_unittest.cc KiteTest.php kite.bats",
}


@pytest.mark.parametrize("role", ROLES)
def test_roles(role):
    assert [path for path in ROLES[role].split() if role_of(path, formats.format_of(path)) != role] == []


def test_an_answer_may_name_a_file_in_any_language():
    spans = ("Kite.kt:12", "kite.hpp", "Kite.svelte", "kite.fly")
    found = [mention.names for span in spans for mention in in_span(span)]
    assert found == [("Kite.kt",), ("kite.hpp",), ("Kite.svelte",), ("kite", "fly")]


def test_search_finds_a_definition_in_a_windows_file(tmp_path, engine_for):
    source = "class Kite {\n  void ReelIn() {\n    Wind(1);\n  }\n}\n" + "\n" * 60
    root = write(tmp_path / "sky", {"Kite.cs": source.replace("\n", "\r\n").encode("utf-8-sig"), "a.lua": "x = 1"})
    search = engine_for(root).search("ReelIn")
    assert (paths(search)[0], search.hits[0].name, search.hits[0].start) == ("Kite.cs", "Kite.ReelIn", 2)
