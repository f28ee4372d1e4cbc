import random
import re

import pytest
from lsprotocol import types

from reef_lsp.files.text import Unit
from reef_lsp.lsp.documents import OpenDocument

PIECES = ["a", "b ", "é", "中", "😀", "\n", "\r\n", "\r", "\f", "\v", "\u2028", "\x85", "\t"]
CODECS = {
    Unit.BYTES: ("utf-8", 1),
    Unit.UTF16: ("utf-16-le", 2),
    Unit.CODE_POINTS: ("utf-32-le", 4),
}


def position_of(text, index, unit, chance):
    """Worked out from an index, the opposite way to the server, and at times past the end."""
    codec, size = CODECS[unit]
    *earlier, line = re.split(r"\r\n|\r|\n", text[:index])
    if index == len(text) and chance.random() < 0.3:
        return types.Position(len(earlier) + 2, 0)
    overshoot = chance.choice([0, 1, 99]) if text[index : index + 1] in "\r\n" else 0
    return types.Position(len(earlier), len(line.encode(codec)) // size + overshoot)


def random_edit(text, unit, chance):
    stops = [i for i in range(len(text) + 1) if text[max(i - 1, 0) : i + 1] != "\r\n"]
    first = chance.randrange(len(stops))
    start, end = stops[first], chance.choice(stops[first : first + 6])
    new = "".join(chance.choices(PIECES, k=chance.randrange(5)))
    where = types.Range(*(position_of(text, index, unit, chance) for index in (start, end)))
    return text[:start] + new + text[end:], types.TextDocumentContentChangePartial(where, new)


@pytest.mark.parametrize("unit", Unit)
def test_random_edits_give_the_reference_text(unit):
    for seed in range(30):
        chance, reference, document = random.Random(seed), "", OpenDocument("file:///a", 0, "")
        for version in range(60):
            changes = []
            for _ in range(chance.randint(1, 3)):
                reference, change = random_edit(reference, unit, chance)
                changes.append(change)
            document = document.edited(version, changes, unit)
            assert document.content == reference, f"seed {seed}"


@pytest.mark.parametrize("unit", Unit)
def test_a_real_server_holds_the_reference_text_after_random_edits(app, spawn, unit):
    editor = spawn().initialize(encoding=unit.value)
    assert editor.capabilities["positionEncoding"] == unit.value
    head, chance, body = 'eval("""', random.Random(7), ""
    editor.open("app.py", f"{head}\n")
    for _ in range(150):
        body, change = random_edit(body, unit, chance)
        ends = {"start": change.range.start, "end": change.range.end}
        where = {name: {"line": p.line + 1, "character": p.character} for name, p in ends.items()}
        editor.type("app.py", change.text, where)
    end = {"line": 10_000, "character": 0}
    editor.type("app.py", '😀""")', {"start": end, "end": end})

    [diagnostic] = editor.shows("app.py", "S307")
    text = f'{head}\n{body}😀""")'
    *lines, last = re.split(r"\r\n|\r|\n", text)
    codec, size = CODECS[unit]
    expected = {"line": len(lines), "character": len(last.encode(codec)) // size}
    assert diagnostic["range"]["end"] == expected
    # Saved, the same text has the same finding: the id is a digest of the whole literal.
    [in_buffer] = editor.tool("file_findings", filePath="app.py")["findings"]
    (app.root / "app.py").write_bytes(text.encode())
    [on_disk] = app.check().findings
    assert in_buffer["identity"] == on_disk["identity"]
