"""Other people's vectors: those of RFC 8785, and chains written by octopus-evidence 0.2."""

from pathlib import Path

import pytest

from reef_lsp.evidence import (
    Provenance,
    Ref,
    Verdict,
    canonical,
    create_record,
    link_after,
    loads,
    verify_export,
)

DATA = Path(__file__).parents[3] / "shared" / "data"
EXPORTS = [("unkeyed.json", None), ("keyed.json", "reef-test-sécret")]

pytestmark = pytest.mark.skipif(
    not ((DATA / "jcs").is_dir() and (DATA / "evidence").is_dir()),
    reason="the third-party vectors are not in ../shared/data",
)


@pytest.mark.parametrize("name", ["arrays", "french", "structures", "unicode", "values", "weird"])
def test_canonical_json(name):
    given, expected = (DATA / "jcs" / side / f"{name}.json" for side in ("input", "output"))
    assert canonical(loads(given.read_bytes())) == expected.read_bytes()


@pytest.mark.parametrize(("name", "secret"), EXPORTS)
def test_an_independent_export_verifies(name, secret):
    data = (DATA / "evidence" / name).read_bytes()
    assert verify_export(data, secret) == Verdict(9, loads(data)["chain"][-1]["hash"])


@pytest.mark.parametrize(("name", "secret"), EXPORTS)
def test_an_independent_export_is_rebuilt_hash_for_hash(name, secret):
    export = loads((DATA / "evidence" / name).read_bytes())
    link, rebuilt = None, {"evidence": [], "chain": []}
    for wire in export["evidence"]:
        record = create_record(
            wire["kind"],
            subject=[Ref(**ref) for ref in wire["subject"]],
            actor=Ref(**wire["actor"]) if "actor" in wire else None,
            content=wire["content"],
            provenance=Provenance(**wire["provenance"]),
            secret=secret,
        )
        link = link_after(link, record, secret)
        rebuilt["evidence"].append(record.to_wire())
        rebuilt["chain"].append(link.to_wire())
    assert rebuilt == export
