"""A log reads the same however it was saved, and a bad one is refused with its place."""

import json
import random

import msgspec
import pytest

from reef_lsp.analyzers.sarif import reader
from reef_lsp.model.errors import ReefError
from tests.analyzers.sarif.logs import RECORDED, Folder, location, log, region, result, run


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("schema", [{}, {"$schema": "urn:unusual"}])
def test_a_log_reads_the_same_however_it_was_saved(folder, encoding, schema):
    folder.write("café.py")
    clean = log(run(result("café.py", region(1), message={"text": "déjà vu"})))
    text = json.dumps(schema | json.loads(clean), indent="\t", ensure_ascii=False)
    saved = f"\n{text}\n\n".replace("\n", "\r\n").encode(encoding)
    assert folder.read_bytes(saved) == folder.read_bytes(clean)


@pytest.mark.parametrize("runs", ["[]", "null"])
def test_a_log_may_have_no_runs(folder, runs):
    assert folder.read_bytes(b'{"version": "2.1.0", "runs": %b}' % runs.encode()) == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "is empty"),
        (b'{\n "runs": [\n  {"tool": oops', "line 3, column 12"),
        (log(run(result()))[:-20], "cut off at line"),
        (log(run()) + b"\nDone.", "trailing characters at line"),
        (b"[]", r"Expected `object`, got `array` - at `\$`"),
        (b'{"results": []}', "missing required field `runs`"),
        (b'{"version": "1.0.0", "runs": [{"tool": {"name": "csc"}}]}', "version '1.0.0'"),
        (log({"results": []}), r"`tool` - at `\$.runs\[0\]`"),
        (log(run(tool=" ")), r"\$.runs\[0\].tool.driver.name"),
        (log(run(result(), result("a", region("7")))), r"results\[1\].*region.startLine"),
        (log(run(result("a", region(10**30)))), "region.startLine"),
        (log(run(result(ruleId=None, ruleIndex=3))), r"results\[0\].ruleIndex"),
        (
            log(run(result(locations=[{"physicalLocation": {"artifactLocation": {"index": 2}}}]))),
            r"results\[0\].locations` names artifact 2",
        ),
    ],
    ids=range(13),
)
def test_an_invalid_log_is_refused_with_the_place(folder, data, cause):
    with pytest.raises(ReefError, match=f"scan.sarif .*{cause}"):
        folder.read_bytes(data)


def nested(depth):
    return b'{"runs": [], "properties": %b}' % (b"[0," * (depth - 1) + b"0" + b",[]]" * (depth - 1))


def test_nesting_is_limited_to_200(folder):
    assert folder.read_bytes(nested(199)) == []
    for data in (nested(200), b"[" * 1_000_000, b"[[]," * 100_000):
        with pytest.raises(ReefError, match="nested more than 200"):
            folder.read_bytes(data)


def test_brackets_in_strings_are_not_nesting(folder):
    texts = ["\\", '"' + "[" * 300, '\\"' + "{" * 300]
    imported = folder.read(run(*(result(message={"text": text}) for text in texts)))
    assert [report.message for report in imported.reports] == texts


def test_size_is_limited(folder, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LOG_BYTES", 10)
    with pytest.raises(ReefError, match="larger than the limit"):
        folder.read(run())


def test_lone_surrogates_and_nuls_are_replaced(folder):
    report = folder.report(result("a\0%00.py", message={"text": "\ud83d \0 😀 \\ud83d \udc00"}))
    assert report.message == "\ufffd \ufffd 😀 \\ud83d \ufffd"
    assert report.path == "a\ufffd%00.py"


ODD_VALUES = [
    *(None, True, 0, 1, 2, -1, 7, 2**31 - 1, 10**30, 1.5, [], {}, [{}], [None]),
    *("", ".", "..", "/", "\0", "\ud800", "%ff%00", "file://", "C:", "a/" * 3000, "x" * 300),
    *("{0}{9}{", "\n\n", "bom.py", "/x/bom.js", "a.ipynb", "ruff", "bandit", "CodeQL", "error"),
]
EVERYTHING = run(
    result(
        "bom.py",
        region(1, 2, 5, "rin", endLine=1),
        message={"id": "m", "arguments": ["a"]},
        rule={"index": 0, "toolComponent": {"index": 0}},
        relatedLocations=[location("bom.js", {"charOffset": 3, "charLength": 4}, base="A")],
        suppressions=[{"status": "accepted"}],
        fixes=[
            {
                "artifactChanges": [
                    {
                        "artifactLocation": {"index": 0},
                        "replacements": [
                            {
                                "deletedRegion": {"byteOffset": 4},
                                "insertedContent": {"binary": "YQ=="},
                            }
                        ],
                    }
                ]
            }
        ],
    ),
    rules=[{"id": "R1", "messageStrings": {"m": {"text": "{0}"}}, "properties": {"tags": ["a"]}}],
    artifacts=[{"location": {"uri": "bom.py"}, "hashes": {"md5": "0"}, "parentIndex": -1}],
    originalUriBaseIds={"A": {"uri": "./", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///ci/"}},
    newlineSequences=["\u2028"],
)


def slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def test_no_log_raises_anything_but_a_reef_error():
    tree, chance = Folder(RECORDED / "project").tree(), random.Random(3)
    seeds = [log(EVERYTHING), *(file.read_bytes() for file in sorted(RECORDED.glob("logs/*")))]
    read = 0
    for _ in range(3000):
        document = json.loads(chance.choice(seeds))
        for holder, key in chance.sample(list(slots(document)), chance.randint(1, 6)):
            # Mostly of the same type, or hardly any log would get past the decoder.
            alike = [value for value in ODD_VALUES if type(value) is type(holder[key])]
            holder[key] = chance.choice(alike if alike and chance.random() < 0.9 else ODD_VALUES)
        data = bytearray(json.dumps(document).encode())
        if chance.random() < 0.1:
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            runs = reader.read_log(bytes(data), tree, name="fuzz")
        except ReefError:
            continue
        read += 1
        assert b"\\u0000" not in msgspec.json.encode(runs)
        for span in (report.span for one in runs for report in one.reports if report.span):
            assert (1, 1) <= (span.line, span.column) <= (span.end_line, span.end_column)
    assert read > 1000


@pytest.mark.parametrize("name", ["bandit", "eslint", "semgrep"])
def test_whole_numbers_may_have_a_point(name):
    folder, data = Folder(RECORDED / "project"), (RECORDED / f"logs/{name}.sarif").read_bytes()
    pointed = json.dumps(json.loads(data, parse_int=float)).encode()
    assert folder.read_bytes(pointed) == folder.read_bytes(data)
