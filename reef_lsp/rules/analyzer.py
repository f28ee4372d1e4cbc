"""Built-in rules and packs as one analyzer."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from reef_lsp import __version__
from reef_lsp.analyzers.base import Analyzer, Setup
from reef_lsp.analyzers.inputs import fingerprint
from reef_lsp.analyzers.packages import config_files, matcher
from reef_lsp.index.index import Index
from reef_lsp.index.inputs import VERSION, is_input
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.sql.migrations import is_migration
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity, Tag
from reef_lsp.model.run import ANALYZED, FileOutcome, Outcome, RunResult
from reef_lsp.rules import builtin
from reef_lsp.rules.packs import matching
from reef_lsp.rules.packs.loading import SYNTAX_ERROR, Packs
from reef_lsp.rules.packs.values import Matched
from reef_lsp.syntax.languages import language_name

_BUILT_IN_LANGUAGES = ("python", "javascript", "typescript", "tsx")
_BUNDLES = (".min.js", ".min.mjs", ".min.css")
_SYNTAX_ERROR_AT = re.compile(r"syntax error at line (\d+)")


class Rules(Analyzer):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._folder = config_files(setup.definition)[0].name.rstrip("/")
        self._settings = setup.settings.rules

    @property
    def runs_project_code(self) -> bool:
        return False

    def detected(self) -> str | None:
        return None if self.setup.listed else f"found {self._folder}/"

    def claims(self, path: str) -> bool:
        is_source = self._has_built_in_rules(path) or self._packs.may_apply(path)
        return is_source and not path.endswith(_BUNDLES) and self._is_chosen(path)

    def key(self, path: str) -> str:
        return self._project_key if self._has_built_in_rules(path) else self._packs_key

    def run(self, paths: Sequence[str]) -> RunResult:
        store, timeout = self.setup.store, self.definition.timeout
        self._require_rules()
        matched = matching.match(self._packs, self.tree, paths, store, timeout)
        project = store.attached(Index).project(self.tree)
        built_in = self._built_in(project)
        gap = next(filter(self.claims, project.schema.problems), None)
        reports: list[Report] = []
        outcomes = {}
        for path in paths:
            reports += built_in.get(path, ())
            if path in matched:
                reports += self._reports(matched[path])
            problem = self._problem(path, project, matched.get(path))
            if gap and not problem and path in project.files and project.files[path].table_uses:
                problem = f"its queries depend on {gap}"
            if error := _SYNTAX_ERROR_AT.match(problem):
                reports.append(self._syntax_error(path, int(error[1])))
            outcome = Outcome.UNPARSED if error else Outcome.FAILED
            outcomes[path] = FileOutcome(outcome, problem) if problem else ANALYZED
        return RunResult(__version__, ["reef", self.name], reports, outcomes)

    def _require_rules(self) -> None:
        built_in = (builtin.is_on(r.code, self._settings, default=r.default) for r in builtin.RULES)
        if not (self._packs.has_rules or any(built_in)):
            raise ReefError(
                "it has no rules: all are turned off",
                f"Turn some on under [rules], or turn [analyzers.{self.name}] off.",
            )

    def _built_in(self, project: ProjectFacts) -> dict[str, list[Report]]:
        try:
            return builtin.check(project, self._settings)
        except Exception as error:  # as with any analyzer that crashes, the others carry on
            raise ReefError(
                f"a built-in rule crashed: {type(error).__name__}: {error}",
                "This is a bug in Reef. `disable` under [rules] turns a rule off.",
            ) from error

    def _problem(self, path: str, project: ProjectFacts, matched: Matched | None) -> str:
        """Why the rules may have missed something in a file."""
        if matched and matched.problem:
            return matched.problem
        if not (matched or self._has_built_in_rules(path)):
            return ""
        # Reef's own parse also notices a missing token, which ast-grep cannot be asked about.
        if path in project.files and language_name(path):
            return project.files[path].problem
        if language_name(path):
            return "it was not indexed"
        if matched and matched.error_line:
            return f"syntax error at line {matched.error_line}"
        return project.schema.problems.get(path, "")

    def _reports(self, matched: Matched) -> Iterator[Report]:
        for match in matched.matches:
            rule = self._packs.rules[match.rule]
            fixes = (
                ()
                if match.replacement is None
                else (Fix(f"Apply the fix of {rule.id}", (Edit(match.span, match.replacement),)),)
            )
            yield Report(
                rule.id,
                f"{match.message}\n{rule.note}" if rule.note else match.message,
                rule.severity or Severity.WARN,
                matched.path,
                match.span,
                url=rule.url,
                fixes=fixes,
            )

    def _syntax_error(self, path: str, line: int) -> Report:
        text = self.tree.text(path)
        return Report(
            SYNTAX_ERROR,
            "This does not parse, so the rules may have missed something in the file. If it is "
            "no plain code, such as a template, add its path to `exclude` in .reef/config.toml",
            Severity.ERROR,
            path,
            text.line_span(line) if text else None,
            tags=(Tag.UNCHECKED,),
        )

    def _has_built_in_rules(self, path: str) -> bool:
        return language_name(path) in _BUILT_IN_LANGUAGES or is_migration(path)

    @cached_property
    def _is_chosen(self) -> Callable[[str], bool]:
        chosen = self.definition.files
        return (lambda _: True) if chosen is None else matcher(chosen)

    @cached_property
    def _packs(self) -> Packs:
        # Not from a copy of the tree: that is held to today's rules, as to today's settings.
        return Packs(self.setup.tools_root, self._folder, self._settings)

    @cached_property
    def _packs_key(self) -> str:
        return fingerprint(__version__, self._packs.digest, matching.installed())

    @cached_property
    def _project_key(self) -> str:
        """A built-in rule may weigh any file's facts against any other's."""
        inputs = filter(is_input, self.tree.paths)
        return fingerprint(
            self._packs_key,
            VERSION,
            [(path, self.tree.digest(path)) for path in inputs],
            self.tree.listing.closed,
        )
