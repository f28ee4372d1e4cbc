"""Run the built-in rules on real projects, and print what they flag."""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from corpus import PACKAGES, fetch

from reef_lsp.analyzers.rules.builtin import RULES, check
from reef_lsp.facts.database.migrations import fold, is_migration
from reef_lsp.facts.resolution import Resolver
from reef_lsp.model.project import ProjectFacts
from reef_lsp.model.report import Report
from reef_lsp.settings.rules import RuleSettings
from reef_lsp.syntax.extraction import extract, has_facts
from reef_lsp.tree.text import Text

# Built files, which git would ignore in the project's own repository.
_BUILT = {"dist", "build", "node_modules", "static", "assets", ".next"}


def facts_of(root: Path) -> ProjectFacts:
    files = (file.relative_to(root) for file in sorted(root.rglob("*")) if file.is_file())
    paths = [file.as_posix() for file in files if _BUILT.isdisjoint(file.parts)]

    def text(path: str) -> Text:
        return Text.decode((root / path).read_bytes())

    facts = {path: extract(path, text(path)) for path in paths if has_facts(path)}
    resolver = Resolver(paths, lambda path: text(path).content)
    targets = {path: resolver.targets(path, own.imports) for path, own in facts.items()}
    return ProjectFacts(facts, targets, fold({p: text(p) for p in paths if is_migration(p)}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=PACKAGES)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "reef-rules"))
    parser.add_argument("--sample", type=int, default=20, help="findings to print for each rule")
    options = parser.parse_args()
    flagged: dict[str, list[tuple[str, Report]]] = defaultdict(list)
    for package in options.packages:
        project = facts_of(fetch(options.cache, package))
        by_path = check(project, RuleSettings(enable=("*",)))
        reports = [report for path in sorted(by_path) for report in by_path[path]]
        for report in reports:
            flagged[report.code].append((package, report))
        size = {
            "files": len(project.files),
            "routes": sum(len(facts.routes) for facts in project.files.values()),
            "queries": sum(len(facts.table_uses) for facts in project.files.values()),
            "tables": len(project.schema.tables),
            "unread migrations": len(project.schema.problems),
        }
        print(package, size, dict(Counter(report.code for report in reports)), flush=True)
    for rule in RULES:
        found = flagged[rule.code]
        print(f"\n{rule.code}: {len(found)}")
        chosen = random.Random(1).sample(range(len(found)), min(options.sample, len(found)))
        for package, report in (found[number] for number in sorted(chosen)):
            print(f"  {package} {report.path}:{report.span and report.span.line} {report.message}")


if __name__ == "__main__":
    main()
