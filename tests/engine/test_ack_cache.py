import os

from reef_lsp.acks import folder
from reef_lsp.engine import Workspace, ack_cache
from reef_lsp.files import disk


def test_only_a_changed_ack_file_is_parsed_again(project, monkeypatch):
    project.write("a.py", "import os\nimport re\n")
    project.check()
    project.ack("a.py:1", "a.py:2", reason="Ours")
    monkeypatch.setenv("REEF_HOME", str(project.home))
    monkeypatch.setattr(disk, "SETTLED_NS", -(10**10))
    monkeypatch.setattr(ack_cache, "_WORTH_SAVING", 1)
    parsed, parse = [], folder.parse_ack
    monkeypatch.setattr(folder, "parse_ack", lambda *given: parsed.append(given) or parse(*given))

    def counts():
        """By a new process, which has only the store."""
        parsed.clear()
        ack_set = Workspace(project.root).snapshot().ack_set
        return len(ack_set.acks), len(ack_set.invalid), len(parsed)

    assert [counts(), counts()] == [(2, 0, 2), (2, 0, 0)]
    first, second = project.ack_files()
    content, before = first.read_bytes(), first.stat()
    first.write_bytes(content.replace(b"Ours", b"Mine"))
    os.utime(first, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [counts(), counts()] == [(1, 1, 1), (1, 1, 0)]
    first.write_bytes(content)
    second.unlink()
    assert counts() == (1, 0, 1)
