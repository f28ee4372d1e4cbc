"""What a result says: its rule, message, level, suppression, related places and fixes."""

import pytest

from reef_lsp.model.report import Edit, Fix, Related, Severity, Span, Tag
from tests.analyzers.sarif.logs import location, region, result, run

RULES = [
    {"id": "A", "helpUri": "javascript:alert(1)", "shortDescription": {"text": "Rule A."}},
    {
        "id": "B",
        "guid": "b-guid",
        "helpUri": "https://example.com/B",
        "defaultConfiguration": {"level": "error"},
        "messageStrings": {"unset": {"text": "{{{1}}} sets {0}, not {2}."}},
    },
]


@pytest.mark.parametrize(
    ("reference", "code"),
    [
        ({"ruleId": "B"}, "B"),
        ({"ruleId": None, "ruleIndex": 1}, "B"),
        ({"ruleId": "B", "ruleIndex": 0}, "B"),
        ({"ruleId": "B", "ruleIndex": 9}, "B"),
        ({"ruleId": None, "rule": {"guid": "b-guid"}}, "B"),
        ({"ruleId": "B/part"}, "B/part"),
    ],
)
def test_a_rule_is_found_however_it_is_named(folder, reference, code):
    report = folder.report(result(**reference), rules=RULES)
    assert (report.code, report.severity) == (code, Severity.ERROR)
    assert report.url == "https://example.com/B"


@pytest.mark.parametrize("component", [{"index": 1}, {"name": "pack"}])
def test_a_rule_in_an_extension(folder, component):
    scan = run(result(ruleId=None, rule={"index": 1, "toolComponent": component}))
    scan["tool"]["extensions"] = [{"name": "other"}, {"name": "pack", "rules": RULES}]
    assert folder.read(scan).reports[0].code == "B"


def test_only_web_links_are_kept(folder):
    assert folder.report(result(ruleId="A"), rules=RULES).url is None


@pytest.mark.parametrize(
    ("tool", "given", "code"),
    [("shellcheck", "2086", "SC2086"), ("tsc", "TS2322", "TS2322"), ("x", None, "no-rule-id")],
)
def test_codes_are_the_tools_own(folder, tool, given, code):
    assert folder.report(result(ruleId=given), tool=tool).code == code


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"message": {"id": "unset", "arguments": ["x", "f"]}}, "{f} sets x, not {2}."),
        ({"message": {"text": "Found {0}.", "arguments": [3]}}, "Found 3."),
        ({"message": {"text": "Use {{ x }} or {0}."}}, "Use {{ x }} or {0}."),
        ({"message": {"id": "gone", "arguments": ["x"]}}, "gone x"),
        ({"message": {"markdown": "**Bold**"}}, "**Bold**"),
        ({"message": {}, "ruleId": "A"}, "Rule A."),
        ({"message": {"text": "From [here](1)."}, "relatedLocations": [{}]}, "From here."),
        ({"locations": [{"logicalLocations": [{"name": "f"}]}]}, "Look here. (in f)"),
    ],
)
def test_messages(folder, fields, text):
    assert folder.report(result(**{"ruleId": "B"} | fields), rules=RULES).message == text


@pytest.mark.parametrize(
    ("fields", "severity"),
    [
        ({"ruleId": "A"}, Severity.WARN),
        ({"ruleId": "B", "level": "note"}, Severity.INFO),
        ({"ruleId": "B", "level": "none"}, Severity.INFO),
        ({"ruleId": "B", "kind": "review"}, Severity.INFO),
        ({"ruleId": "C"}, Severity.ERROR),
    ],
)
def test_levels(folder, fields, severity):
    overrides = [{"descriptor": {"id": "C"}, "configuration": {"level": "error"}}]
    invocations = [{"ruleConfigurationOverrides": overrides}]
    assert (
        folder.report(result(**fields), rules=RULES, invocations=invocations).severity is severity
    )


def test_only_passes_and_absent_results_are_dropped(folder):
    kinds = ["pass", "fail", "notApplicable", "review", "informational", "open", "unheard-of"]
    results = [result(ruleId=kind, kind=kind) for kind in kinds]
    results += [result(ruleId=state, baselineState=state) for state in ("absent", "unchanged")]
    codes = [report.code for report in folder.read(run(*results)).reports]
    assert codes == ["fail", "review", "open", "unheard-of", "unchanged"]


@pytest.mark.parametrize(
    ("properties", "tags"),
    [
        ({"tags": ["style", "Security"]}, (Tag.SECURITY,)),
        ({"tags": ["external/cwe/cwe-078"]}, (Tag.SECURITY,)),
        ({"tags": ["CWE-89: SQL Injection"]}, (Tag.SECURITY,)),
        ({"security-severity": "7.5"}, (Tag.SECURITY,)),
        ({"tags": ["style", 1]}, ()),
        ({"tags": "odd"}, ()),
    ],
)
def test_security_rules(folder, properties, tags):
    assert folder.report(result(), rules=[{"id": "R1", "properties": properties}]).tags == tags
    assert folder.report(result(properties=properties)).tags == tags


@pytest.mark.parametrize(
    ("suppressions", "expected"),
    [
        ([], None),
        ([{"kind": "inSource"}], ""),
        ([{"status": "accepted", "justification": "Constant."}], "Constant."),
        ([{"status": "rejected"}, {"status": "underReview"}], None),
        ([{"state": "underReview"}], None),
    ],
)
def test_only_an_accepted_suppression_counts(folder, suppressions, expected):
    assert folder.report(result(suppressions=suppressions)).suppression == expected


def test_further_locations_are_related(folder):
    folder.write("a.py")
    folder.write("b.py", "😀 = 1\n")
    source = location("b.py", region(1, 6, 7)) | {"message": {"text": "set here"}}
    report = folder.report(
        result(locations=[location("a.py"), location("b.py")], relatedLocations=[source])
    )
    assert report.related == (
        Related("b.py", None, ""),
        Related("b.py", Span(1, 5, 1, 6), "set here"),
    )


def fix(*changes):
    return {
        "description": {"text": "Mend it"},
        "artifactChanges": [
            {
                "artifactLocation": {"uri": uri},
                "replacements": [{"deletedRegion": where, "insertedContent": content}],
            }
            for uri, where, content in changes
        ],
    }


def test_a_fix_is_kept_whole_or_not_at_all(folder):
    folder.write("a.py", "  old\n")
    folder.write("b.py")
    whole_line = "a.py", region(1), {"text": "new"}
    fixes = [
        fix(whole_line, ("a.py", {"byteOffset": 6}, {"binary": "w6k="})),
        fix(whole_line, ("b.py", region(1), None)),
        fix(whole_line, ("a.py", region(9), None)),
        fix(("a.py", region(1), {"binary": "/w=="})),
    ]
    edits = Edit(Span(1, 1, 1, 6), "new"), Edit(Span(2, 1, 2, 1), "é")
    assert folder.report(result("a.py", region(1), fixes=fixes)).fixes == (Fix("Mend it", edits),)
    assert folder.report(result("a.py", region(1, snippet="other"), fixes=fixes)).fixes == ()
