"""Give a finding to a real, small model behind llama.cpp. See README.md."""

import argparse
import collections
import contextlib
import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import weights
from huggingface_hub import snapshot_download

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
HERE = Path(__file__).parent
REEF = os.environ.get("REEF", "reef")
TASKS = {
    "F401": ("Remove the unused import from a.py", "import os\n\nprint(1)\n"),
    "E711": ("Compare with `is` in a.py", "def empty(x):\n    return x == None\n"),
    "F541": ("Drop the needless f prefix in a.py", 'print(f"hello")\n'),
}
SETTINGS = """\
[analyzers.ruff]
args = ["--select", "F,E7"]

[workers.small]
provider = "openai"
model = "small"
base-url = "{url}/v1"
api-key-env = ""
max-turns = 4
max-tokens = 200
timeout = 1800
"""


@contextlib.contextmanager
def serving(model: Path, log: Path, more: list[str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --jinja -t 1 -np 1 -c 8192 --temp 0 --seed 1"
    command = ["llama-server", "-m", str(model), *options.split(), *more]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
        try:
            while not is_ready(url := f"http://127.0.0.1:{port}"):
                if server.poll() is not None:
                    raise SystemExit(f"llama-server ended:\n{log.read_text()[-2000:]}")
                time.sleep(0.5)
            yield url
        finally:
            server.terminate()


def is_ready(url: str) -> bool:
    try:
        urllib.request.urlopen(f"{url}/health", timeout=5).close()
    except OSError:
        return False
    return True


def attempt(folder: Path, code: str, url: str) -> str:
    task, source = TASKS[code]
    project, out = folder / code, folder / f"{code}-run"
    (project / ".reef").mkdir(parents=True)
    (project / ".reef/config.toml").write_text(SETTINGS.format(url=url))
    (project / "a.py").write_text(source)
    env = os.environ | {"REEF_HOME": str(folder / "home")}
    run = [REEF, "run", task, "--code", code, "--worker", "small", "--out", str(out)]
    subprocess.run(run, cwd=project, env=env, check=False)
    verified = subprocess.run([REEF, "verify", str(out)], cwd=project, env=env, check=False)
    events = collections.defaultdict(list)
    for line in (out / "events.jsonl").read_text().splitlines():
        record = json.loads(line)["evidence"]
        events[record["kind"]].append(record["content"])
    denied = sum(not ruling["allowed"] for ruling in events["ruling"])
    usage = events["effort"][0]["usage"]
    cells = [
        code,
        len(events["model"]),
        f"{len(events['ruling'])} ({denied})",
        f"{usage['inputTokens']} / {usage['outputTokens']}",
        events["verdict"][0]["verdict"],
        "yes" if verified.returncode == 0 else "NO",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gguf", type=Path, help=f"a model to use in place of {MODEL}")
    parser.add_argument("codes", nargs="*", default=["F401"], help=f"of {', '.join(TASKS)}")
    arguments = parser.parse_args()
    model = arguments.gguf
    template = [] if model else ["--chat-template-file", str(HERE / "template.jinja")]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if model is None:
            model = folder / "model.gguf"
            files = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
            weights.convert(Path(files), model)
        with serving(model, folder / "server.log", template) as url:
            rows = [attempt(folder, code, url) for code in arguments.codes]
    print("\n| Finding | Turns | Rulings (denied) | Tokens in / out | Verdict | Log verifies |")
    print("|---|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
