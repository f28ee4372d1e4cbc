"""What the cases cannot say about structured files: limits, secrets, and the older algorithm."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reef_lsp.anchors.document import algorithms_can_differ, has_grammar, open_document
from reef_lsp.anchors.structured.embedded import script_of, template_expressions
from reef_lsp.anchors.structured.formats import format_name
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Reviewed
from reef_lsp.model.report import Span
from tests.anchors.cases import FOLDER, ORIGINALS, Marked

STRUCTURED = [one.file for one in ORIGINALS if format_name(one.file.path)]
SECRET = "Zx81kQpL0vT3mW9a"


def test_algorithm_1_gives_the_anchors_that_it_always_gave():
    stored = json.loads((FOLDER / "golden-1.json").read_text())
    found = {}
    for one in ORIGINALS:
        path, text = one.file.path, Text(one.file.content)
        anchor = open_document(path, text, algorithm=1).site(*one.file.spans()).anchor
        if algorithms_can_differ(path, text):
            found[one.name] = json.loads(msgspec.json.encode(anchor))
        else:
            assert anchor == one.file.anchor()
    assert {name: found[name] for name in stored} == stored


def test_a_structured_file_is_not_source_code():
    names = ["a/Containerfile", "Dockerfile.dev", "web.dockerfile", "A.YML", "uv.lock", "a.vue"]
    assert all(format_name(name) and not has_grammar(name) for name in names)
    assert not any(map(format_name, ["Dockerfile.md", "Dockerfile.dockerignore", "yarn.lock"]))
    assert has_grammar("build.gradle.kts")


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.yml", "users:\n- name: KEY\n  KEY:\n    «a: 1»\n"),
        ("a.json", '{"https://me:KEY@example.com": [{"id": "KEY", «"a": 1»}]}'),
        ("a.toml", "[KEY]\n«a = 1»\n"),
        ("a.tf", 'token "KEY" {\n  «a = 1»\n}\n'),
        ("Dockerfile", "FROM me:KEY@example.com/a\n«RUN a»\n"),
        ("a.css", '[data-key="KEY"] { «a: b» }'),
        ("a.html", '<p id="KEY"><a href="KEY" «b»></a></p>'),
    ],
)
@pytest.mark.parametrize("secret", [SECRET, SECRET.upper(), "hunter2", f"ghp_{SECRET}"])
def test_a_symbol_holds_no_secret(path, content, secret):
    anchor = Marked(path, content.replace("KEY", secret)).anchor()
    assert anchor.symbol
    assert secret.lower() not in anchor.symbol.lower()


def test_findings_in_one_script_are_told_apart():
    first, second = Marked("a.yml", "run: |\n  echo «$A»\n  echo «$A»\n").anchors()
    assert first.content != second.content


def test_a_range_into_the_next_job_leaves_the_rest_of_that_job_out():
    text = "jobs:\n  «a:\n    x: 1\n  b:»\n    y: 1\n"
    before, after = (Marked("a.yml", text.replace("y: 1", y)).anchor() for y in ("y: 1", "y: 2"))
    assert before == after


def test_an_alias_bomb_is_not_expanded():
    levels = "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 2000))
    before, after = (Marked("a.yml", f"a0: &a0 {x}\n{levels}«z»: *a1999\n") for x in "xy")
    assert before.anchor().reviewed is Reviewed.STATEMENT
    assert before.anchor().code != after.anchor().code


@pytest.mark.parametrize(
    ("path", "opening", "closing"),
    [
        ("a.yml", "[", "]"),
        ("a.json", "[", "]"),
        ("a.ipynb", '{"a":', "}"),
        ("a.toml", "a={", "}"),
        ("a.tf", "a {\n", "}\n"),
        ("a.css", "a{", "}"),
        ("a.vue", "<b>", "</b>"),
    ],
)
def test_deep_nesting_is_anchored_by_lines(path, opening, closing):
    document = open_document(path, Text(opening * 20_000 + closing * 20_000))
    assert document.site(Span(1, 2, 1, 3)).anchor.reviewed is Reviewed.LINES
    assert document.has_symbol("any.name")


def test_kotlin_that_ends_in_an_annotation_is_not_parsed():
    """The grammar's scanner would never return."""
    assert Marked("a.kt", "«val» a = 1\n@A").anchor().reviewed is Reviewed.LINES


def test_a_script_maps_back_to_its_file():
    file = Marked("a.vue", '<p>é</p>\n<script lang="ts">let a = «1»</script>')
    script, (span,) = script_of(file.path, Text(file.content)), file.spans()
    inside = script.to_script(span)
    assert script.language == "typescript"
    assert script.text.line(inside.line)[inside.column - 1 : inside.end_column - 1] == "1"
    assert script.to_file(inside) == span
    assert script.to_script(Span(1, 2, 1, 3)) is None


def test_the_expressions_around_a_finding():
    file = Marked("a.vue", '<b v-for="a in all"><i :id="x" «v-html="a"» /></b><script>1</script>')
    found = template_expressions(file.path, Text(file.content), *file.spans())
    assert [one.code for one in found] == ["a", "a in all"]


def test_dependencies_name_the_places_that_give_a_value():
    file = Marked("a.tf", "locals {\n  a = 1\n  b = 2\n}\nx y {\n  «c» = local.a\n}\n")
    (found,) = file.open().dependencies(*file.spans())
    assert (found.label, found.lines) == ("locals.a", (2, 2))


@settings(deadline=None, max_examples=300)
@given(st.data())
def test_any_edit_and_any_span_will_do(data):
    file = data.draw(st.sampled_from(STRUCTURED))
    start = data.draw(st.integers(0, len(file.content)))
    end = start + data.draw(st.integers(0, 30))
    typed = data.draw(st.text("{}[]<>\"'\\:-#&*/=, \né😀", max_size=4))
    document = open_document(file.path, Text(file.content[:start] + typed + file.content[end:]))
    span = Span(*data.draw(st.tuples(*[st.integers(0, 20)] * 4)))
    document.look_alikes({document.site(span).anchor.statement})
    document.relocate(file.open(), span)
    file.open().relocate(document, span)
