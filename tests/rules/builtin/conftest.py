import textwrap

import pytest

from reef_lsp.files.text import Text
from reef_lsp.imports.resolver import Resolver
from reef_lsp.index.extract import extract, has_facts
from reef_lsp.index.links import targets_of
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.sql.migrations import fold, is_migration
from reef_lsp.rules.builtin import check
from reef_lsp.settings.rules import RuleSettings


@pytest.fixture
def flags():
    """Asserts that the rules flag just the lines marked `HERE`, and returns their messages."""

    def run(rules, files):
        texts = {path: Text(textwrap.dedent(source)) for path, source in files.items()}
        facts = {path: extract(path, text) for path, text in texts.items() if has_facts(path)}
        assert not any(own.problem for own in facts.values())
        resolver = Resolver(texts, lambda path: texts[path].content)
        project = ProjectFacts(
            facts,
            {path: targets_of(resolver, path, own) for path, own in facts.items()},
            fold({path: text for path, text in texts.items() if is_migration(path)}),
        )
        by_path = check(project, RuleSettings(enable=("*",)))
        reports = [r for found in by_path.values() for r in found if r.code.startswith(rules)]
        reports.sort(key=lambda report: (report.path, report.span))
        assert [(report.path, report.span.line) for report in reports] == [
            (path, number)
            for path, text in sorted(texts.items())
            for number, line in enumerate(text.lines, 1)
            if line.endswith(" HERE")
        ]
        return [report.message for report in reports]

    return run
