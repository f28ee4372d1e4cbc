"""Lazy fixes and honest ones, judged from their syntax alone."""

import pytest

from reef_lsp.agents.evasion.objections import CRITERIA
from tests.support.patch_cases import FOLDER, is_type_checker, objected, read_cases

CASES = [*read_cases(FOLDER / "lazy.cases"), *read_cases(FOLDER / "honest.cases")]


def problems_of(case, saved=lambda data: data, allow=()):
    before, after = ({p: saved(d) for p, d in side.items()} for side in (case.before, case.after))
    return objected(before, after, case.targets, is_type_checker(case.source), allow)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.rule} {case.name}")
def test_a_patch_fails_just_what_it_evades_and_the_line_is_named(case):
    expected = dict(each.rsplit(" ", 1) for each in case.expected.split("; ") if each)
    found = problems_of(case)
    assert found.keys() == expected.keys()
    for name, place in expected.items():
        assert any(problem.startswith(place) for problem in found[name]), found
    assert problems_of(case, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")) == found


@pytest.mark.parametrize("kind", CRITERIA)
def test_a_contract_allows_one_kind_and_no_other(kind):
    for other, (name, _) in CRITERIA.items():
        case = next(c for c in CASES if c.expected.startswith(name) and ";" not in c.expected)
        assert bool(problems_of(case, allow=(kind,))) == (other != kind)


def test_code_that_is_deep_or_broken_is_judged_without_a_crash():
    for text in ("x = " + "(" * 400 + "1" + ")" * 400, "assert " + "a and " * 1100 + "a", "def ("):
        for path in ("test_a.py", "a.test.ts"):
            assert not objected({path: b"x = 1\n"}, {path: text.encode()}, [], False)
