"""ESLint. It gives a result for each file that it is asked, also for one that it ignores."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from msgspec import Struct, field

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.adapters import javascript
from reef_lsp.analyzers.file_tool import FileTool
from reef_lsp.analyzers.job import Job, decoded, expect_findings, link
from reef_lsp.analyzers.packages import Marker
from reef_lsp.analyzers.positions import Counting, PositionConverter
from reef_lsp.files.text import Unit
from reef_lsp.model.report import Edit, Fix, Report, Severity, Tag
from reef_lsp.system.process import Completed

_FLAT = tuple(f"eslint.config.{end}" for end in ("js", "mjs", "cjs", "ts", "mts", "cts"))
_LEGACY = tuple(f".eslintrc{end}" for end in (".js", ".cjs", ".yaml", ".yml", ".json", ""))
# Other languages take a plugin, which the configuration would name.
_PLUGIN_LANGUAGES = {
    "css": r"\bcss\b",
    "gql": "graphql",
    "graphql": "graphql",
    "html": r"\bhtml\b|angular",
    "json": r"[/*.{,-]jsonc?\b",
    "json5": "json5|jsonc",
    "jsonc": "jsonc",
    "md": r"markdown|\bmdx?\b",
    "mdx": "mdx",
    "toml": "toml",
    "yaml": "ya?ml",
    "yml": "ya?ml",
    "gjs": "gjs|ember",
    "gts": "gts|ember",
}
_SYNTAX_ERROR = "ESL0999"  # as its SARIF formatter calls it
_UNUSED_DIRECTIVE = "unused-disable-directive"


class _Edit(Struct, gc=False):
    range: tuple[int, int]
    text: str


class _Suggestion(Struct):
    desc: str
    fix: _Edit


class _Suppression(Struct):
    kind: str


class _Message(Struct, rename="camel"):
    message: str
    severity: int
    rule_id: str | None = None
    fatal: bool = False
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    fix: _Edit | None = None
    suggestions: list[_Suggestion] | None = None
    suppressions: list[_Suppression] = field(default_factory=list)


class _Result(Struct, rename="camel"):
    file_path: str
    messages: list[_Message]
    suppressed_messages: list[_Message] = field(default_factory=list)


class _Metadata(Struct, rename="camel"):
    rules_meta: dict[str, dict[str, object] | None] = field(default_factory=dict)


class _Output(Struct):
    results: list[_Result]
    metadata: _Metadata


class ESLint(FileTool):
    program = "eslint"
    suffixes = javascript.SOURCES
    markers = (*map(Marker, (*_FLAT, *_LEGACY)), Marker("package.json", r'"eslintConfig"\s*:'))
    other_configuration = (
        *(".eslintignore", ".gitignore", "eslint-suppressions.json", "tsconfig.json"),
        *(".prettierrc", ".prettierrc.json", "prettier.config.js", ".editorconfig"),
    )
    configuration_options = ("-c", "--config", "--no-config-lookup", "--no-eslintrc")
    needs_configuration = True
    refused_options = (
        *("--fix", "--fix-dry-run", "-f", "--format", "-o", "--output-file", "--cache", "--init"),
        *("--suppress-all", "--suppress-rule", "--prune-suppressions", "--no-warn-ignored"),
        *("--quiet", "--stdin", "--print-config", "--inspect-config", "--mcp"),
    )
    variables = ("ESLINT_USE_FLAT_CONFIG", "ESLINT_FLAGS")
    environment: ClassVar = {"TIMING": None}
    counting = Counting(Unit.UTF16, unicode_line_ends=True)
    cross_file_rules = (
        r"""\bproject(?:Service)?["']?\s*:|[tT]ype-?[cC]hecked|plugin[-:]import"""
        r"""|["']import(?:-x)?/|airbnb"""
    )
    takes_buffers = True
    sees_past_comments = True

    def claims(self, path: str) -> bool:
        package, plugin = self.packages.owner(path), _PLUGIN_LANGUAGES.get(path.rpartition(".")[2])
        if package is None or plugin is None:
            return super().claims(path)
        # Under an .eslintrc, any file that is named would be read as JavaScript.
        return not self.marked.get(package, "").endswith(
            (*_LEGACY, "package.json")
        ) and self.mentions(package, plugin)

    def installed(self, package: str) -> object:
        plugins = executables.node_packages(self.setup.tools_root, package)
        return super().installed(package), plugins

    def check(self, job: Job, paths: Sequence[str]) -> None:
        self._read(job, job.call([*self._options(job), *map(job.argument, paths)]), paths)

    def check_buffer(self, job: Job, path: str, data: bytes) -> None:
        source = ["--stdin", f"--stdin-filename={job.argument(path)}"]
        self._read(job, job.call([*self._options(job), *source], stdin=data), [path])

    def _options(self, job: Job) -> list[str]:
        # Run without `--cache`, it deletes the cache file, which would be the project's.
        cache = job.scratch / "cache"
        return ["--format=json-with-metadata", f"--cache-location={cache}", *self.args]

    def _read(self, job: Job, done: Completed, paths: Sequence[str]) -> None:
        # A configuration or a plugin may print before it.
        start = max(done.stdout.find(b'{"results":'), 0)
        output, asked = decoded(done, _Output, done.stdout[start:]), set(paths)
        expect_findings(done, sum(len(result.messages) for result in output.results))
        for result in output.results:
            path, messages = job.asked(result.file_path, asked), result.messages
            if self.setup.ignore_comments:
                messages = [m for m in messages if not _is_unused_directive(m)]
                messages += filter(_is_commented_out, result.suppressed_messages)
            for message in messages:
                _add(job, path, message, output.metadata.rules_meta)
            job.analyzed(path)


def _add(
    job: Job, path: str, message: _Message, rules: Mapping[str, Mapping[str, object] | None]
) -> None:
    if message.rule_id is None and message.message.startswith("File ignored"):
        job.excluded(path)
        return
    ruler = job.ruler(path)
    span = ruler.flagged(message.line or 0, message.column, message.end_line, message.end_column)
    if message.fatal:
        job.unparsed(path, _SYNTAX_ERROR, message.message, span)
        return
    code = message.rule_id or (_UNUSED_DIRECTIVE if _is_unused_directive(message) else "directive")
    docs = (rules.get(code) or {}).get("docs")
    tags = (Tag.UNNECESSARY,) if re.search(r"unused-(?!expr)|no-unreachable$", code) else ()
    job.add(
        Report(
            code,
            message.message,
            Severity.ERROR if message.severity == 2 else Severity.WARN,
            path,
            span,
            url=link(docs.get("url")) if isinstance(docs, dict) else None,
            tags=(Tag.DEPRECATED,) if "no-deprecated" in code else tags,
            fixes=_fixes(ruler, code, message),
        )
    )


def _fixes(ruler: PositionConverter, code: str, message: _Message) -> tuple[Fix, ...]:
    offered = [(f"Fix this {code} problem", message.fix, True)] if message.fix else []
    offered += [(option.desc, option.fix, False) for option in message.suggestions or ()]
    return tuple(
        Fix(title, (Edit(ruler.between(*edit.range), edit.text),), safe)
        for title, edit, safe in offered
        if edit.range[0] >= 0  # -1 is the BOM, which is not part of the text
    )


def _is_unused_directive(message: _Message) -> bool:
    return message.rule_id is None and message.message.startswith("Unused eslint-")


def _is_commented_out(message: _Message) -> bool:
    return all(suppression.kind == "directive" for suppression in message.suppressions)
