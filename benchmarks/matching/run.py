"""Does matching acks to findings grow linearly? See README.md."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

Files = dict[str, str]
REEF = os.environ.get("REEF", "reef")
STEPS = "ack", "match", "cached", "moved"


def project(findings: int) -> Files:
    """Each function has five findings. All but one stand in every other function too."""

    def function(number: int) -> str:
        common = "".join(f"    assert x > {n}\n" for n in range(3))
        own = f"    print({number})\n    assert x != {number}\n"
        return f"def f{number}(x):\n{common}{own}    eval(x)\n"

    per_file = 50
    return {
        f"m{start}.py": "".join(map(function, range(start, start + per_file)))
        for start in range(0, findings // 5, per_file)
    }


def twins(findings: int) -> Files:
    return {"m.py": "def f(x):\n" + "    eval(x)\n" * findings}


def measure(files: Files, root: Path) -> Iterator[float]:
    """CPU seconds for each of STEPS. Every `eval` is acked, and has to stay so."""
    env = os.environ | {"REEF_HOME": str(root.parent / "home")}

    def reef(*arguments: str, expect: tuple[int, ...] = (0,)) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            [REEF, *arguments], cwd=root, env=env, capture_output=True, check=False
        )
        if done.returncode not in expect:
            sys.exit(f"error: reef {arguments[0]} exited {done.returncode}: {done.stderr.decode()}")
        if arguments[0] == "findings" and b'"findings":[]' not in done.stdout:
            sys.exit("error: an ack was lost")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    (root / "old").mkdir(parents=True)
    (root / "ruff.toml").write_text('lint.select = ["S101", "S307"]\n')
    for path, text in files.items():
        (root / "old" / path).write_text(text)
    read = "findings", "--code=S307", "--format=json"
    reef("check", "--format=json", expect=(1,))
    yield reef("ack", "--code=S307", "--reason=reviewed", "--scope=statement")
    yield reef(*read)
    yield reef(*read)

    (root / "new").mkdir()
    for file in (root / "old").iterdir():
        shutil.move(file, root / "new" / f"moved_{file.name}")
    (root / ".reef/acks").rename(root / ".reef/aside")  # so that this check matches nothing
    reef("check", "--format=json", expect=(1,))
    (root / ".reef/aside").rename(root / ".reef/acks")
    yield reef(*read)


def main() -> None:
    shapes: list[tuple[Callable[[int], Files], int]] = [(project, 12_500), (twins, 1_000)]
    print(f"{'shape':8}{'findings':>9}", *(f"{step:>8}" for step in STEPS))
    for shape, size in shapes:
        rows = []
        for findings in (size, size * 4):
            with tempfile.TemporaryDirectory(prefix="matching-") as folder:
                rows.append(list(measure(shape(findings), Path(folder, "project"))))
            print(f"{shape.__name__:8}{findings:9,}", *(f"{s:7.2f}s" for s in rows[-1]), flush=True)
        print(f"{'ratio':8}{'4x':>9}", *(f"{b / a:7.1f}x" for a, b in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
