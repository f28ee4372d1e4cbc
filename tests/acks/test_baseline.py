from tests.support.samples import only, select, statuses, with_jobs


def lines(project):
    return project.baseline_lines()


def test_after_one_baseline_only_new_findings_fail(project):
    for file in range(20):
        project.write(f"m{file}.py", "".join(f"print(name{n})\n" for n in range(100)))
    assert "2,000 findings" in project.reef("baseline", expect=0).out
    assert sum(file.stat().st_size for file in project.baseline_files()) < 2000 * 300
    clone = project.clone()
    assert "\n0 acked, 2,000 baselined.\n" in clone.reef("check", expect=0).out
    assert clone.findings()[0]["ack"]["kind"] == "baseline"
    assert clone.acks() == []
    clone.edit("m3.py", "print(name7)", "print(name7)\nprint(other)")
    assert only(clone.check(expect=1).findings)["snippet"] == "print(other)"


def test_baselining_twice_adds_nothing_and_prune_only_removes(project):
    with_jobs(project)
    project.reef("baseline", "--code=S101", expect=0)
    project.reef("baseline", expect=0)
    project.reef("baseline", expect=0)
    assert len(lines(project)) == 2
    project.edit("app/jobs.py", 'assert text, "empty"', "print(missing)")
    project.reef("baseline", "--prune", expect=0)
    assert len(lines(project)) == 1
    assert only(project.check().findings)["code"] == "F821"


def test_fixing_one_of_several_identical_findings_does_not_open_the_rest(project):
    select(project)
    project.write("a.py", "assert x\n".replace("x", "1") * 3)
    project.reef("baseline", expect=0)
    project.write("a.py", "assert 1\n" * 2)
    project.reef("baseline", "--prune", expect=0)
    assert len(lines(project)) == 2
    project.check(expect=0)
    project.write("a.py", "assert 1\n" * 3)
    project.check(expect=1)
    project.write("a.py", "assert 1\n" * 4)
    assert "Removed 0" in project.reef("baseline", "--prune", expect=0).out
    project.reef("baseline", expect=0)
    assert len(lines(project)) == 4


def test_the_baseline_never_covers_a_finding_whose_ack_lapsed(project):
    with_jobs(project)
    project.reef("baseline", expect=0)
    project.ack("app/jobs.py:6")
    project.edit("app/jobs.py", '"ls"', "input()")
    project.reef("baseline", expect=0)
    assert statuses(project) == {"app/jobs.py:6": "open", "app/jobs.py:13": "suppressed"}


def test_branches_that_add_to_the_baseline_merge_cleanly(project):
    project.write("a.py", "import os\n")
    project.reef("baseline", expect=0)
    project.commit()
    for branch in ("one", "two"):
        project.git("switch", "--create", branch, "main")
        project.write(f"{branch}.py", "import sys\n")
        project.reef("baseline", expect=0)
        project.commit()
    project.git("merge", "--no-edit", "one")
    project.check(expect=0)


def test_a_damaged_line_is_named_kept_and_spoils_no_other(project):
    with_jobs(project)
    project.reef("baseline", expect=0)
    first, _ = lines(project)
    (file,) = project.baseline_files()
    text = file.read_text().replace(first, first[:50]).replace("\n", "\r\n")
    file.write_bytes(text.encode("utf-8-sig"))
    result = project.check(expect=1)
    assert f"{file.name}:3" in result.err
    assert len(result.findings) == 1
    project.reef("baseline", expect=0)
    assert first[:50] in lines(project)


def test_unack_takes_a_finding_out_of_the_baseline(project):
    with_jobs(project)
    project.reef("baseline", expect=0)
    project.reef("unack", "app/jobs.py:6", expect=0)
    assert only(project.check().findings)["code"] == "S602"


def test_a_failed_analyzer_changes_no_baseline(project):
    with_jobs(project)
    project.reef("baseline", expect=0)
    project.write("ruff.toml", "select = 5")
    project.reef("baseline", "--prune", expect=2)
    assert len(lines(project)) == 2
