"""Which diagnostics reach the editor, from a server that Reef has never heard of."""

import json

import pytest

from tests.lsp.peer import Refused, span
from tests.wrap.editor import ABLE, flag

CODE = "def run(a):\n    first(a)\n    other(a)\n"
FIRST, OTHER = flag(CODE, "first"), flag(CODE, "other")
PULL, PULL_ALL = "textDocument/diagnostic", "workspace/diagnostic"


@pytest.fixture
def editor(project, puppet):
    """With FIRST acked, and OTHER not."""
    project.write("a.py", CODE)
    editor = puppet()
    editor.open("a.py")
    assert editor.push("a.py", FIRST, OTHER, version=1) == [FIRST, OTHER]
    editor.ack("a.py", 1, "It is ours")
    assert editor.showing("a.py") == [OTHER]
    return editor


def unack(project):
    [file] = project.ack_files()
    file.unlink()


def test_an_unknown_servers_ack_is_unchecked_elsewhere_and_kept(project, editor):
    clone = project.clone()
    clone.check()
    clone.reef("acks", "tidy", expect=0)
    [ack] = clone.acks()
    assert (ack["sourceTool"], ack["state"]) == ("house-lint", "unchecked")


def test_an_ack_holds_only_for_its_source(editor, puppet):
    assert puppet("--source", "another").push("a.py", FIRST) == [FIRST]
    assert puppet("--source", "house-lint").push("a.py", FIRST) == []


def test_lapse_renew_and_take_back(project, editor):
    editor.type("a.py", "b", span(1, 10, 1, 11))
    [lapsed, _] = editor.push("a.py", FIRST, OTHER, version=2)
    assert "lapsed (code changed). Its reason was: It is ours" in lapsed["message"]

    context = {"diagnostics": [lapsed]}
    params = {"textDocument": {"uri": editor.uri("a.py")}, "range": span(1, 0), "context": context}
    offered = editor.request("textDocument/codeAction", params)
    assert editor.heard("textDocument/codeAction")[-1]["context"]["diagnostics"] == [FIRST]
    assert [action["title"] for action in offered] == [
        "Acknowledge X1…",
        "Acknowledge X1 with a scope or expiry…",
        "Renew the ack of X1: “It is ours”",
        "Acknowledge all 2 X1 findings in this file…",
    ]
    editor.run(offered[2], "Still ours")
    assert editor.showing("a.py") == [OTHER]
    # The edit is not saved, so the first ack may be needed again.
    assert sorted(ack["reason"] for ack in project.acks()) == ["It is ours", "Still ours"]

    editor.run(editor.action("a.py", 1, "Take back the ack of X1"))
    assert editor.showing("a.py") == [lapsed, OTHER]
    assert [ack["reason"] for ack in project.acks()] == ["It is ours"]


def test_a_change_to_the_acks_shows_with_no_keystroke(project, editor):
    [file] = project.ack_files()
    content = file.read_bytes()
    file.write_bytes(content.replace(b"ours", b"mine"))
    editor.shows("a.py", "X1", "X1")
    file.write_bytes(content)
    editor.shows("a.py", "X1")


def test_a_write_that_reaches_a_flow_shows_at_once_even_through_an_alias(project, puppet):
    code = 'CMD = ["ls"]\ndef run():\n    first(CMD)\ndef other(words=CMD):\n    pass\n'
    found = flag(code, "first")
    project.write("a.py", code)
    editor = puppet()
    editor.open("a.py")
    editor.push("a.py", found, version=1)
    editor.run(editor.action("a.py", 2, "Acknowledge"), "A constant", {"scope": "flow"})

    def after(text):
        editor.type("a.py", text)
        return editor.push("a.py", found, version=editor.versions["a.py"])

    for name in ("CMD", "words"):
        assert after(code) == []
        assert "lapsed" in after(code.replace("pass", f"{name}.append(input())"))[0]["message"]


@pytest.mark.parametrize("scope", ["flow", "function"])
def test_a_third_files_first_write_to_a_global_shows(project, puppet, scope):
    code, write = 'CMD = "ls"\ndef run():\n    first(CMD)\n', "import a\na.CMD = input()\n"
    found = flag(code, "first")
    project.write("a.py", code)
    project.write("old.py", "")
    editor = puppet()
    editor.open("a.py")
    editor.push("a.py", found)
    editor.run(editor.action("a.py", 2, "Acknowledge"), "A constant", {"scope": scope})
    for path in ("old.py", "new.py"):
        assert editor.push("a.py", found) == []
        project.write(path, write)
        assert "lapsed" in editor.push("a.py", found)[0]["message"]
        project.write(path, "")
    editor.shows("a.py")
    editor.open("old.py", write)  # the server says nothing about a.py
    editor.shows("a.py", "X1")


def test_an_editor_that_cannot_be_asked_to_pull_again_gets_a_push(project, editor, puppet):
    other, own = puppet(more={"workspace": {}}), flag(CODE, "run", "X2")
    other.open("a.py")
    other.have_answered(PULL, {"kind": "full", "items": [FIRST, OTHER]})
    assert other.pull("a.py")["items"] == [OTHER]
    unack(project)
    assert other.shows("a.py", "X1", "X1") == [FIRST, OTHER]
    assert other.push("a.py", own) == [own, FIRST, OTHER]
    assert other.pull("a.py")["items"] == [FIRST, OTHER]
    assert other.showing("a.py") == [own]


def test_a_copy_is_shown(project, editor):
    text = CODE + CODE.replace("run", "copy")
    copy = FIRST | {"range": span(4, 4, 4, 9)}
    editor.type("a.py", text)
    assert editor.push("a.py", FIRST, copy, version=2) == [copy]
    project.write("b.py", CODE)
    assert editor.push("b.py", FIRST) == [FIRST]


def test_an_ack_follows_a_moved_file_until_it_is_back(project, editor):
    editor.about("didClose", "a.py")
    (project.root / "a.py").rename(project.root / "b.py")
    assert editor.push("b.py", FIRST) == []
    project.write("a.py", CODE)
    editor.shows("b.py", "X1")


def test_a_look_alike_that_the_server_never_saw_inherits_nothing(project, puppet):
    project.write("a.py", CODE.replace("first(a)", "first(a)  # a_remark_that_the_copy_lacks"))
    project.write("b.py", CODE)
    editor = puppet()
    editor.push("a.py", FIRST)
    editor.ack("a.py", 1)
    (project.root / "a.py").unlink()
    assert editor.push("b.py", FIRST) == [FIRST]


def test_an_older_version_is_read_in_its_own_text(editor):
    editor.type("a.py", "\n", span(0, 0))  # now the acked code is where OTHER was
    assert editor.push("a.py", FIRST, OTHER, version=1) == [OTHER]
    assert editor.push("a.py", FIRST, OTHER) == [OTHER]
    assert editor.push("a.py", FIRST, OTHER, version=99) == [FIRST, OTHER]


def test_the_same_report_on_code_that_changed_places_is_about_the_new_code(editor):
    editor.type("a.py", "def run(a):\n    other(a)\n    first(a)\n")
    editor.push("a.py", FIRST, OTHER)
    editor.until(lambda: editor.showing("a.py") == [FIRST])


def test_a_server_that_takes_no_edits_is_read_against_the_disk(project, editor, puppet):
    other = puppet(capabilities={"textDocumentSync": {"openClose": True, "save": True}})
    other.open("a.py")
    assert other.push("a.py", FIRST) == []
    project.edit("a.py", "first(a)", "first(b)")
    assert "lapsed" in other.push("a.py", FIRST)[0]["message"]


def test_no_diagnostic_waits_for_a_question_and_an_editor_without_them_can_take_back(
    project, editor
):
    [file] = project.ack_files()
    content = file.read_bytes()
    file.unlink()
    editor.shows("a.py", "X1", "X1")
    editor.ack("a.py", 1, "Once more")
    file.write_bytes(content)
    editor.until(lambda: "(all 2 go)" in str(editor.titles("a.py", 1)))
    command = editor.action("a.py", 1, "Take back")["command"]
    editor.unanswered.add("window/showMessageRequest")
    request = editor.begin("workspace/executeCommand", command)
    [question] = editor.until(
        lambda: [m for m in editor.received if "actions" in m.get("params", ())]
    )
    assert editor.push("a.py", FIRST) == []
    editor.send(json.dumps({"id": question["id"], "error": {"code": -32601}}).encode())
    assert len(editor.answer(request)["acks"]) == 2


def test_a_server_that_says_nothing_after_an_edit_hides_no_new_code(editor):
    editor.type("a.py", "b", span(1, 10, 1, 11))
    editor.actions("a.py", 0)  # as an editor asks after each keystroke
    assert "lapsed" in editor.shows("a.py", "X1", "X1")[0]["message"]
    assert editor.published[editor.root / "a.py"]["version"] == 2
    editor.run(editor.action("a.py", 1, "Renew"))
    assert editor.showing("a.py") == [OTHER]


def test_a_closed_file_is_read_from_the_disk(project, editor):
    editor.type("a.py", "\n", span(0, 0))
    editor.about("didClose", "a.py")
    assert editor.push("a.py", FIRST, OTHER) == [OTHER]
    project.edit("a.py", "first(a)", "first(b)")
    editor.shows("a.py", "X1", "X1")


def test_an_action_from_before_an_edit_acks_nothing(project, editor):
    action = editor.action("a.py", 2, "Acknowledge")
    editor.type("a.py", "b", span(2, 10, 2, 11))
    editor.push("a.py", FIRST, OTHER, version=2)
    with pytest.raises(Refused, match="has changed"):
        editor.run(action, "Fine")
    assert len(project.acks()) == 1


@pytest.mark.parametrize(("more", "cause"), [([" "], "needs a reason"), ([1], "takes")])
def test_a_refusal_is_shown_too(editor, more, cause):
    with pytest.raises(Refused, match=cause):
        editor.run(editor.action("a.py", 2, "Acknowledge"), *more)
    assert editor.messages(cause)


@pytest.mark.parametrize(("encoding", "width"), [("utf-8", 4), ("utf-16", 2), ("utf-32", 1)])
def test_edits_and_ranges_count_in_the_servers_encoding(project, puppet, encoding, width):
    project.write("a.py", b"one(); two()\r\n")
    editor = puppet(capabilities=ABLE | {"positionEncoding": encoding})
    editor.open("a.py")
    editor.push("a.py", flag("one(); two()", "two"))
    editor.ack("a.py", 0)
    editor.type("a.py", "'😀😀😀'; ", span(0, 0))
    editor.type("a.py", "six", span(0, 3 * width + 4, 0, 3 * width + 7))
    six, two = ({"range": span(0, 3 * width + at, 0, 3 * width + at + 3)} for at in (4, 11))
    assert editor.push("a.py", FIRST | six, FIRST | two, version=3) == [FIRST | six]


def test_without_a_code_the_wording_tells_rules_apart(project, puppet):
    project.write("a.py", CODE)
    slow, unsafe = ({"range": FIRST["range"], "message": m} for m in ("Is slow", "Is unsafe"))
    editor = puppet()
    editor.push("a.py", slow)
    editor.ack("a.py", 1)
    assert editor.push("a.py", unsafe) == [unsafe]
    assert editor.push("a.py", slow, unsafe) == [unsafe]


def test_what_is_no_finding_passes(editor):
    odd = [7, {"message": "no range"}, FIRST | {"range": span(10**30, 0)}]
    assert editor.push("a.py", *odd, FIRST) == odd
    assert editor.push("file:///elsewhere/a.py", FIRST) == [FIRST]
    assert not editor.messages("Reef")


def test_an_unchanged_report_is_given_in_full_once_the_acks_change(project, editor):
    editor.have_answered(PULL, {"kind": "full", "resultId": "1", "items": [FIRST, OTHER]})
    assert editor.pull("a.py") == {"kind": "full", "resultId": "1", "items": [OTHER]}
    editor.have_answered(PULL, {"kind": "unchanged", "resultId": "1"})
    unack(project)
    editor.until(lambda: any(m.get("method") == f"{PULL_ALL}/refresh" for m in editor.received))
    assert editor.pull("a.py", previousResultId="1")["items"] == [FIRST, OTHER]


def test_an_unchanged_report_passes_where_reef_had_no_say(project, editor):
    project.write("b.py", CODE)
    for report in ({"kind": "full", "items": [OTHER]}, {"kind": "unchanged"}):
        editor.have_answered(PULL, report | {"resultId": "1"})
        assert editor.pull("b.py") == report | {"resultId": "1"}


def test_related_documents_and_workspace_reports_are_filtered(editor):
    uri, report = editor.uri("a.py"), {"kind": "full", "items": [FIRST, OTHER]}
    editor.have_answered(PULL, {"kind": "full", "items": [], "relatedDocuments": {uri: report}})
    assert editor.pull("b.py")["relatedDocuments"][uri]["items"] == [OTHER]

    whole = {"items": [report | {"uri": uri, "version": 1}]}
    part = {"method": "$/progress", "params": {"token": "t", "value": whole}}
    editor.have_answered(PULL_ALL, whole, [part])
    answer = editor.request(PULL_ALL, {"previousResultIds": [], "partialResultToken": "t"})
    assert answer["items"][0]["items"] == [OTHER]
    assert editor.sent("$/progress") == [{"token": "t", "value": answer}]


def test_broken_settings_let_all_pass_with_one_message(project, editor):
    project.settings("[acks")
    editor.shows("a.py", "X1", "X1")
    assert editor.push("a.py", FIRST) == [FIRST]
    assert editor.titles("a.py", 1) == []
    assert len(editor.messages("config.toml")) == 1
    project.settings("")
    editor.shows("a.py")


def test_an_unusable_home_lets_all_pass_with_one_message(project, editor, puppet):
    project.env["REEF_HOME"] = str(project.root / "a.py")
    other = puppet()
    for _ in range(2):
        assert other.push("a.py", FIRST) == [FIRST]
    assert len(other.messages("")) == 1


def test_a_damaged_store_is_told_of_once(project, editor, puppet):
    editor.process.stdin.close()
    editor.process.wait()
    for file in project.home.glob("workspaces/*/reef.db*"):
        file.write_bytes(b"damaged" * 1000)
    other = puppet()
    for _ in range(2):
        assert other.push("a.py", FIRST, OTHER) == [FIRST, OTHER]
    project.check()
    other.shows("a.py", "X1")
    assert len(other.messages("")) == len(other.messages("damaged")) == 1


def test_an_editor_can_ask_for_the_actions_and_a_preview_itself(project, puppet):
    project.write("a.py", CODE)
    editor = puppet("--actions-on-request")
    editor.open("a.py")
    editor.push("a.py", FIRST, version=1)
    assert editor.titles("a.py", 1) == []

    ids = {
        id_.split(".")[-1]: id_ for id_ in editor.capabilities["executeCommandProvider"]["commands"]
    }
    where = {"textDocument": {"uri": editor.uri("a.py")}, "range": span(1, 0)}
    offered, _ = editor.command(ids["actions"], where)
    preview = editor.command(ids["preview"], *offered["command"]["arguments"])
    assert [place["code"] for place in preview["watches"]["statement"][0]["places"]] == ["first(a)"]
    editor.command(offered["command"]["command"], preview["target"], "It is ours")
    assert editor.showing("a.py") == []
