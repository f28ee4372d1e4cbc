"""What grants something. Spoiled, it grants nothing, or says exactly what it said before."""

import base64
import json
import shutil
import zlib

import msgspec
import pytest

from reef_lsp import evidence
from reef_lsp.acks import format as ack_format
from reef_lsp.acks.folder import parse_ack
from reef_lsp.engine.review import tickets
from reef_lsp.engine.workspace import Workspace
from reef_lsp.evidence.files import verify_file
from reef_lsp.model.ack import InvalidAck
from tests.cli.formats.samples import tickets as printed_tickets
from tests.fuzz.mangling import mangled, reshaped, spoiled_lines

APP = "def f(a):\n    eval(a)\n    eval(a)\n\n\ndef g(b):\n    eval(b)\n"


@pytest.fixture
def app(project, command):
    project.write("ruff.toml", 'lint.select = ["S307"]\n')
    project.write("app.py", APP)
    assert command("check").code == 1
    return project


def hidden(command):
    return [f["line"] for f in command("findings", "--format=json", "--status=suppressed").findings]


def read_everywhere(command, chance):
    reader = chance.choice([["acks"], ["acks", "tidy", "--dry-run"], ["findings"], ["verify"]])
    assert command(*reader).code in (0, 1)


def test_ack_files(app, command, fuzz):
    command("ack", "app.py:3", "--reason", "Reviewed", "--expires", "30d")
    data = app.ack_files()[0].read_bytes()
    original = parse_ack("ack.json", data)

    def attempt(chance):
        entry = parse_ack("ack.json", spoiled_lines(data, chance))
        assert isinstance(entry, InvalidAck) or entry == original
        return getattr(entry, "problem", "")

    fuzz(attempt, 400)


def test_ack_files_whose_id_was_made_to_fit(app, command, fuzz):
    command("ack", "app.py:3", "--reason", "Reviewed", "--expires", "30d")
    (file,) = app.ack_files()
    record = evidence.read_record(json.loads(file.read_bytes()))
    app.settings("[policy]\nmax-days = 90\n")

    def forge(chance):
        content, by, at = reshaped([record.content, "Reviewer", record.provenance.at], chance)
        return evidence.create_record(
            "ack",
            subject=record.subject,
            actor=evidence.Ref("person", by),
            content=content,
            provenance=evidence.Provenance("reef", at),
        )

    def attempt(chance):
        try:
            forged = forge(chance)
        except (ValueError, TypeError):
            return None  # no such record can be written
        name = f".reef/acks/{ack_format.id_of(forged)}.json"
        shutil.rmtree(file.parent)
        app.write(name, json.dumps(forged.to_wire()))
        lines = hidden(command)
        assert lines in ([], [2], [3])
        read_everywhere(command, chance)
        return bool(lines)

    fuzz(attempt, 40)


def test_baselines(app, command, fuzz):
    command("baseline")
    (file,) = app.baseline_files()
    data = b"".join(line for line in file.read_bytes().splitlines(True) if b'"g"' not in line)

    def attempt(chance):
        file.write_bytes(spoiled_lines(data, chance))
        lines = hidden(command)
        assert 7 not in lines
        read_everywhere(command, chance)
        assert command("baseline", "--prune").code == 0
        return len(lines)

    fuzz(attempt, 24)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'\n["', b'\n["\xff\\ud800'), (b'"]', b'AAAA"]')],
)
def test_a_baseline_line_that_no_store_could_hold_is_invalid(app, command, old, new):
    command("baseline")
    (file,) = app.baseline_files()
    file.write_bytes(file.read_bytes().replace(old, new, 1))
    assert len(hidden(command)) == 2
    assert command("verify").code == 1


def test_tickets(app, command, fuzz):
    text = printed_tickets(app)[1][1]
    tree = Workspace(app.root).snapshot().tree
    data = base64.urlsafe_b64decode(text.removeprefix("ticket2_") + "==")[:-2]

    def attempt(chance):
        try:
            changed = msgspec.msgpack.encode(reshaped(msgspec.msgpack.decode(data), chance))
        except (OverflowError, UnicodeError):
            changed = mangled(data, chance)
        changed += zlib.crc32(changed).to_bytes(4)[:2]
        ticket = "ticket2_" + base64.urlsafe_b64encode(changed).decode()
        if chance.random() < 0.3:
            ticket = mangled(text.encode(), chance).decode(errors="surrogateescape")
        tickets.redeem(ticket, tree)
        command("ack", "--reason", "Reviewed", "--", ticket)
        assert command("verify").code == 0
        assert 7 not in hidden(command)
        shutil.rmtree(app.root / ".reef/acks", ignore_errors=True)
        return "redeemed"

    fuzz(attempt, 40)


@pytest.mark.parametrize("form", ["export", "log"])
def test_chains(app, command, fuzz, form):
    command("ack", "app.py:3", "--reason", "Reviewed")
    data, file = command("evidence", "export").out.encode(), app.folder / "chain"
    export = json.loads(data)
    if form == "log":
        pairs = zip(export["evidence"], export["chain"], strict=True)
        data = b"".join(evidence.canonical({"evidence": r, "link": n}) + b"\n" for r, n in pairs)

    def attempt(chance):
        file.write_bytes(spoiled_lines(data, chance))
        seen = []
        verdict = verify_file(file, None, lambda record, _: seen.append(record.to_wire()))
        # Only a checkpoint shows that whole records were cut off the end.
        assert not verdict.consistent or seen == export["evidence"][: verdict.length]
        return verdict.problem

    fuzz(attempt, 240)


def test_checkpoints(app, command, fuzz):
    data, file = command("evidence", "checkpoint").out.encode(), app.folder / "checkpoint.json"
    kept = evidence.read_checkpoint(data)

    def attempt(chance):
        file.write_bytes(spoiled_lines(data, chance))
        if not (code := command("verify", "--checkpoint", file).code):
            read = evidence.read_checkpoint(file.read_bytes())
            assert (read.length, read.head) == (kept.length, kept.head)
        return code

    fuzz(attempt, 24)
