"""Give a worker its assignment in this process, so that each SDK is imported only once."""

from reef_lsp.agents.worker import Assignment
from reef_lsp.agents.workers import model, tool
from reef_lsp.engine.workspace import Workspace
from reef_lsp.settings import reading

KEY = "sk-test-0123456789abcdef"
FLAWED = "import os\n\nprint(1)\n"
FIXED = "print(1)\n"
FIX = ("edit_file", {"path": "a.py", "old": "import os\n\n", "new": ""})


def model_settings(server, provider="openai", more=""):
    """The provider may be followed by its API."""
    provider, _, api = provider.partition(" ")
    more += f'\napi = "{api}"' * bool(api)
    return (
        f'[workers.w]\nprovider = "{provider}"\nmodel = "m"\napi-key-env = "MODEL_ACCESS"\n'
        f'base-url = "{server.url}{"/v1" * (provider == "openai")}"\n{more}\n'
    )


class Bench:
    """The project stands for the copy."""

    def __init__(self, project):
        self.project, self.events = project, []

    def note(self, kind, summary, content=None):
        self.events.append({"kind": kind, "summary": summary, **(content or {})})

    @property
    def decisions(self):
        return [event["decision"] for event in self.events if event["kind"] == "ruling"]

    def worker(self, text):
        self.project.settings(text)
        chosen = reading.load(self.project.root).workers["w"]
        return {"model": model, "tool": tool}[chosen.kind].build("w", chosen)

    def work(self, text, **options):
        worker, root = self.worker(text), self.project.root
        copy = Workspace(root, consent=True)
        findings = copy.run().view().findings
        note = options.pop("note", self.note)
        unused = self.project.folder / "findings.json"
        return worker.work(
            Assignment("Tidy up", findings, unused, copy, reading.load(root), note, **options)
        )
