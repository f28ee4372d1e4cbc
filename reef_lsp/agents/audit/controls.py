"""The control map: which records in a pack may bear on which control. It certifies nothing."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator

from msgspec import Struct

from reef_lsp.evidence import Record

NO_EVIDENCE = "no evidence"
DISCLAIMER = (
    "This map is not a certification, an attestation or legal advice. It lists records that may "
    "bear on each control; whether a control is met is for an auditor to judge. The topics are "
    "Reef's own short labels, and the list is not complete."
)
_CITED = 10  # of each sort, the latest

_SORTS = {
    "analysis": "analyzer runs and imported logs",
    "review": "acks, each with its author and reason",
    "revocation": "acks taken back",
    "debt": "changes to the baseline",
    "policy": "changes to settings, rules and signers",
    "consent": "trust granted or taken back",
    "approval": "agents' proposals that were approved, and patches applied on request",
    "assignment": "the task, worker and terms of governed work",
    "ruling": "rulings made before a worker's action",
    "denial": "actions that were denied",
    "effect": "workers' file changes and usage",
    "acceptance": "checks of workers' patches, and their verdicts",
    "lifecycle": "the steps of governed work",
}
_OF_WORKSPACE = {
    "run": "analysis",
    "ingest": "analysis",
    "ack": "review",
    "revocation": "revocation",
    "baseline": "debt",
    "policy": "policy",
    "trust": "consent",
    "applied": "approval",
    "governed_run": "acceptance",
    "fleet": "acceptance",
}
_OF_WORK = {
    "analyzer": "analysis",
    **dict.fromkeys(("run", "plan", "contract", "route"), "assignment"),
    "ruling": "ruling",
    **dict.fromkeys(("file", "effort"), "effect"),
    **dict.fromkeys(("criterion", "verdict", "acceptance", "conflict"), "acceptance"),
    **dict.fromkeys(("move", "done"), "lifecycle"),
}
_CONTROLS = {
    "SOC 2": (
        ("CC3.2", "Analysis of risks", "review debt"),
        ("CC4.2", "Follow-up of deficiencies", "revocation"),
        ("CC5.3", "Policies and procedures", "policy"),
        ("CC6.1", "Logical access", "consent ruling"),
        ("CC6.8", "Unauthorized software", "denial"),
        ("CC7.1", "Detection of vulnerabilities", "analysis"),
        ("CC7.4", "Response to incidents", ""),
        ("CC8.1", "Change management", "acceptance approval"),
    ),
    "ISO 42001": (
        ("A.5.2", "Impact assessment", ""),
        ("A.6.2.4", "Verification and validation", "acceptance"),
        ("A.6.2.6", "Operation and monitoring", "effect"),
        ("A.6.2.8", "Event logs", "lifecycle"),
        ("A.9.2", "Responsible use", "ruling"),
        ("A.9.4", "Intended use", "assignment"),
    ),
    "EU AI Act": (
        ("Article 9", "Risk management", "ruling"),
        ("Article 10", "Data governance", ""),
        ("Article 12", "Record-keeping", "lifecycle effect"),
        ("Article 13", "Transparency", "assignment"),
        ("Article 14", "Human oversight", "approval"),
        ("Article 15", "Accuracy, robustness and security", "acceptance denial"),
    ),
}


class Citation(Struct, frozen=True):
    id: str
    kind: str
    file: str  # in the pack


class Row(Struct, frozen=True):
    framework: str
    control: str
    topic: str
    status: str  # what the evidence is, or "no evidence"
    total: int
    evidence: list[Citation]


class ControlMap(Struct, frozen=True):
    disclaimer: str
    controls: list[Row]


class Tally:
    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._counts = Counter[str]()
        self._latest = defaultdict[str, deque[Citation]](lambda: deque(maxlen=_CITED))

    def add(self, file: str, record: Record) -> None:
        if record.id not in self._seen:
            self._seen.add(record.id)
            for sort in _sorts_of(record):
                self._counts[sort] += 1
                self._latest[sort].append(Citation(record.id, record.kind, file))

    def control_map(self) -> ControlMap:
        rows = [
            self._row(framework, control, topic, sorts.split())
            for framework, controls in _CONTROLS.items()
            for control, topic, sorts in controls
        ]
        return ControlMap(DISCLAIMER, rows)

    def _row(self, framework: str, control: str, topic: str, sorts: Iterable[str]) -> Row:
        found = [sort for sort in sorts if self._counts[sort]]
        status = "; ".join(_SORTS[sort] for sort in found) or NO_EVIDENCE
        cited = [citation for sort in found for citation in self._latest[sort]]
        return Row(framework, control, topic, status, sum(self._counts[s] for s in found), cited)


def _sorts_of(record: Record) -> Iterator[str]:
    content = record.content if isinstance(record.content, dict) else {}
    # A run's first event and an analyzer's run have the same kind.
    is_work = "line" in content or record.kind == "move"
    sort = (_OF_WORK if is_work else _OF_WORKSPACE).get(record.kind)
    has_failed = "failed" in (content.get("outcome"), content.get("state")) or "invalid" in content
    if sort and not has_failed:
        yield sort
    if sort == "ruling" and content.get("decision") == "denied":
        yield "denial"
    by_person = record.actor is not None and record.actor.type == "person"
    if sort == "review" and content.get("proposedBy") and by_person:
        yield "approval"


def as_markdown(control_map: ControlMap) -> str:
    lines, framework = ["# Control map", "", control_map.disclaimer], None
    for row in control_map.controls:
        if row.framework != framework:
            framework = row.framework
            lines += ["", f"## {framework}", "", "| Control | Topic | Evidence | Records |"]
            lines.append("|---|---|---|---|")
        ids = [f"`{citation.id}`" for citation in row.evidence]
        ids += [f"and {row.total - len(ids):,} more"] * (row.total > len(ids))
        lines.append(f"| {row.control} | {row.topic} | {row.status} | {'<br>'.join(ids)} |")
    return "\n".join(lines) + "\n"
