"""Whatever is done to a chain or its export, verification names the first bad link."""

import json
import random
import re
import tracemalloc

import pytest

from reef_lsp.evidence import (
    Provenance,
    Ref,
    Verdict,
    canonical,
    create_record,
    link_after,
    verify_chain,
    verify_export,
    write_export,
)


def entries(count, secret=None):
    link = None
    for number in range(count):
        record = create_record(
            "run",
            subject=[Ref("file", f"café{number}.py")],
            actor=Ref("analyzer", "ruff") if number % 2 else None,
            content={"findings": number, "note": 'a "quoted"\nline', "seconds": 0.25},
            provenance=Provenance("test", "2026-01-01T00:00:00Z"),
            secret=secret,
        )
        link = link_after(link, record, secret)
        yield canonical(record.to_wire()), canonical(link.to_wire())


def export(pairs):
    pairs = list(pairs)
    return b"".join(write_export((record for record, _ in pairs), (link for _, link in pairs)))


@pytest.mark.parametrize("secret", [None, "clé"])
def test_a_chain_and_its_export_verify(secret):
    pairs = list(entries(5, secret))
    expected = Verdict(5, json.loads(pairs[-1][1])["hash"])
    assert verify_chain(pairs, secret) == verify_export(export(pairs), secret) == expected
    assert expected.consistent


def test_an_empty_chain_is_consistent_and_has_no_head():
    assert verify_export(export([])) == Verdict(0, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_survives_formatting_and_windows(encoding):
    data = export(entries(3))
    text = json.dumps(json.loads(data), indent=4).replace("\n", "\r\n")
    assert verify_export(text.encode(encoding)) == verify_export(data)


@pytest.mark.parametrize("secret", [None, "clé"])
def test_every_edit_of_a_single_byte_is_caught_at_its_link(secret):
    pairs, chance = list(entries(6, secret)), random.Random(1)
    for _ in range(3000):
        index, side = chance.randrange(6), chance.randrange(2)
        pair = [bytearray(part) for part in pairs[index]]
        pair[side][chance.randrange(len(pair[side]))] ^= chance.randrange(1, 256)
        edited = [*pairs[:index], tuple(map(bytes, pair)), *pairs[index + 1 :]]
        verdict = verify_chain(edited, secret)
        assert (verdict.length, verdict.needs_secret) == (index, False), pair
        assert verdict.problem.startswith(f"link {index}: ")
        assert not verify_export(export(edited), secret).consistent


def delete(items, one, other):
    del items[min(one, other)]


def swap(items, one, other):
    items[one], items[other] = items[other], items[one]


def duplicate(items, one, other):
    items.insert(one, items[other])


@pytest.mark.parametrize("change", [delete, swap, duplicate])
@pytest.mark.parametrize("lists", [["evidence"], ["chain"], ["evidence", "chain"]], ids="+".join)
def test_deleting_reordering_and_duplicating_are_caught(change, lists):
    data, chance = export(entries(8)), random.Random(2)
    for _ in range(40):
        document, places = json.loads(data), chance.sample(range(8), 2)
        for name in lists:
            change(document[name], *places)
        assert verify_export(json.dumps(document).encode()).problem.startswith("link ")


@pytest.mark.parametrize("name", ["evidence", "chain"])
def test_cutting_the_tail_of_one_list_is_caught(name):
    document = json.loads(export(entries(3)))
    document[name].pop()
    assert verify_export(json.dumps(document).encode()).problem.startswith("link 2: ")


def test_cutting_the_tail_of_both_shows_only_in_the_length_and_the_head():
    whole, cut = verify_chain(entries(3)), verify_chain(entries(2))
    assert cut.consistent
    assert cut.length != whole.length
    assert cut.head != whole.head


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'{"evidence"', b'{"chain":[],"evidence"', "twice"),
        (b'{"evidence"', b'{"\\u0065vidence":[],"evidence"', "twice"),
        (b'{"evidence"', b'{"approved":true,"evidence"', "approved"),
        (b'"kind":', b'"kind":"other","kind":', "link 0: the key 'kind' appears twice"),
        (b'"kind":', b'"approved":true,"kind":', "link 0: .*approved"),
        (b'"sequence":1', b'"sequence":7,"sequence":1', "link 1: the key 'sequence' appears twice"),
        (b'"sequence":1', b'"sequence":true', "link 1: the link is malformed"),
        (b'"sequence":1', b'"sequence":1,"note":0', "link 1: .*note"),
        (b"\n]}\n", b"", "not an evidence export"),
        (b'"findings":0', b'"findings":' + b"[" * 5000 + b"]" * 5000, "nested"),
    ],
    ids=range(10),
)
def test_a_malformed_export_is_refused(old, new, cause):
    verdict = verify_export(export(entries(2)).replace(old, new, 1))
    assert not verdict.needs_secret
    assert re.search(cause, verdict.problem)


@pytest.mark.parametrize(
    "data", [b"", b"[]", b"\xff", b'{"evidence":[]}', b'{"evidence":[],"chain":"gone"}']
)
def test_other_documents_are_not_exports(data):
    assert verify_export(data).problem.startswith("not an evidence export")


def test_a_keyed_chain_is_never_consistent_without_its_secret():
    data = export(entries(3, "clé"))
    without, wrong = verify_export(data), verify_export(data, "other")
    assert (without.consistent, without.needs_secret, without.length) == (False, True, 0)
    assert (wrong.consistent, wrong.needs_secret) == (False, False)


def test_damage_to_a_keyed_chain_shows_even_without_its_secret():
    verdict = verify_export(export(entries(3, "clé")).replace(b'"findings":2', b'"findings":0'))
    assert not verdict.needs_secret
    assert verdict.problem.startswith("link 2: ")


def test_an_unkeyed_chain_cannot_pass_for_a_keyed_one():
    assert "not keyed" in verify_chain(entries(2), "clé").problem


def test_a_long_chain_verifies_in_constant_memory():
    pairs = list(entries(3000))
    tracemalloc.start()
    try:
        verdict = verify_chain(iter(pairs))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert verdict.length == 3000
    assert peak < 100_000
