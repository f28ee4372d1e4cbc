"""Run the built-in rules on real projects, and print what they flag."""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from corpus import PACKAGES, fetch
from msgspec.structs import replace

from reef_lsp.files.text import Text
from reef_lsp.imports.resolver import Resolver
from reef_lsp.index.extract import extract, has_facts
from reef_lsp.index.file_facts import Conduct, FileFacts
from reef_lsp.index.links import targets_of
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.guards import guards_of
from reef_lsp.index.project.naming import is_test
from reef_lsp.index.project.tenancy import plain, used_tables
from reef_lsp.index.sql.migrations import fold, is_migration
from reef_lsp.model.report import Report, Span
from reef_lsp.rules.builtin import RULES, check
from reef_lsp.settings.rules import RuleSettings

# Built files, which git would ignore in the project's own repository.
_BUILT = {"dist", "build", "node_modules", "static", "assets", ".next"}


def facts_of(root: Path) -> ProjectFacts:
    files = (file.relative_to(root) for file in sorted(root.rglob("*")) if file.is_file())
    paths = [file.as_posix() for file in files if _BUILT.isdisjoint(file.parts)]

    def text(path: str) -> Text:
        return Text.decode((root / path).read_bytes())

    facts = {path: extract(path, text(path)) for path in paths if has_facts(path)}
    resolver = Resolver(paths, lambda path: text(path).content)
    targets = {path: targets_of(resolver, path, own) for path, own in facts.items()}
    return ProjectFacts(facts, targets, fold({p: text(p) for p in paths if is_migration(p)}))


def seeded(project: ProjectFacts) -> Iterator[tuple[str, bool]]:
    """Take one guard, or one tenant filter, out of the facts at a time. Is that place flagged?"""
    rules = {rule.code: rule for rule in RULES}
    faults: list[tuple[str, str, Span, FileFacts]] = []
    for path, facts in project.files.items():
        for span in () if is_test(path) else {r.span: 0 for r in facts.routes if guards_of(r)}:
            routes = tuple(
                replace(r, guards=(), borrows=(), conduct=Conduct()) if r.span == span else r
                for r in facts.routes
            )
            faults.append(("auth/missing-guard", path, span, replace(facts, routes=routes)))
    for used in used_tables(project):
        for path, use in (query for query in used.queries if query.names(used.tenant_column)):
            rest = tuple(name for name in use.columns if plain(name) != plain(used.tenant_column))
            facts = project.files[path]
            uses = tuple(
                replace(u, columns=rest)
                if (u.span, u.model or u.table) == (use.span, use.model or use.table)
                else u
                for u in facts.table_uses
            )
            faults.append(
                ("auth/missing-tenant-scope", path, use.span, replace(facts, table_uses=uses))
            )
    for code, path, span, facts in faults:
        hits = rules[code].find(replace(project, files={**project.files, path: facts}))
        yield code, any((hit.path, hit.span) == (path, span) for hit in hits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=PACKAGES)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "reef-rules"))
    parser.add_argument("--sample", type=int, default=20, help="findings to print for each rule")
    options = parser.parse_args()
    flagged: dict[str, list[tuple[str, Report]]] = defaultdict(list)
    faults: Counter[tuple[str, bool]] = Counter()
    for package in options.packages:
        project = facts_of(fetch(options.cache, package))
        by_path = check(project, RuleSettings(enable=("*",)))
        reports = [report for path in sorted(by_path) for report in by_path[path]]
        for report in reports:
            flagged[report.code].append((package, report))
        own = Counter(seeded(project))
        faults.update(own)
        size = {
            "files": len(project.files),
            "routes": sum(len(facts.routes) for facts in project.files.values()),
            "queries": sum(len(facts.table_uses) for facts in project.files.values()),
            "tables": len(project.schema.tables),
            "unread migrations": len(project.schema.problems),
        }
        print(package, size, dict(Counter(report.code for report in reports)), flush=True)
        print("  seeded, by rule and whether found:", dict(own), flush=True)
    for rule in RULES:
        found = flagged[rule.code]
        print(f"\n{rule.code}: {len(found)}")
        if total := faults[rule.code, True] + faults[rule.code, False]:
            print(f"seeded faults found: {faults[rule.code, True]} of {total}")
        chosen = random.Random(1).sample(range(len(found)), min(options.sample, len(found)))
        for package, report in (found[number] for number in sorted(chosen)):
            print(f"  {package} {report.path}:{report.span and report.span.line} {report.message}")


if __name__ == "__main__":
    main()
