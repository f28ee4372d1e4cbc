"""All that Reef knows of an analyzer: the keys of a shipped definition and of `[analyzers.NAME]`.

docs/reference/definitions.md explains each.
A `Rules` value is a regular expression for a whole rule id.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Word = Annotated[str, Meta(min_length=1)]
Words = tuple[str, ...]
Version = Annotated[str, Meta(pattern=r"^(\d+(\.\d+)*)?$")]
Rules = str


class _Table(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    pass


class ConfigFile(_Table, frozen=True):
    """A name that ends in `/` is a folder."""

    name: Word
    section: str = ""  # that a TOML or INI file of many tools must have
    contains: str = ""  # or a regular expression that must match


class MoreFiles(_Table, frozen=True):
    """Files that the analyzer checks only if it is configured to. It is asked about them."""

    files: Words
    when: str = ""  # a regular expression that its configuration or its args must match


class RuleClasses(_Table, frozen=True):
    security: Rules = ""  # whether the code is safe depends on the data that reaches it
    secret: Rules = ""  # the flagged value must not be quoted
    syntax: Rules = ""  # the file was not checked
    dependency: Rules = ""  # about a package, for which a log may have no place
    unnecessary: Rules = ""
    removable: Rules = ""  # further dead or forbidden code, which is fixed by deleting it
    deprecated: Rules = ""
    in_code_points: Rules = ""  # their columns count those, whatever `columns` says
    type_checker: bool = False
    past_syntax_errors: bool = False  # that type checker goes on to the other files
    in_message: str = ""  # its groups find a more precise rule in `RULE: MESSAGE`
    renamed: dict[str, Word] = field(default_factory=dict)


class JsonOutput(_Table, frozen=True):
    """Where `format = "json"` finds things. All but the first two keys are JMESPath."""

    lines: str = ""  # a regular expression whose group finds each of several values
    first_line: Literal[0, 1] = 1
    # In the whole output
    error: str = ""
    version: str = ""
    files_read: str = ""
    files_excluded: str = ""
    files_failed: str = ""  # pairs of a name and a cause
    groups: str = ""  # each has `results` of its own, which get it as their key `group`
    results: str = "@"
    # In a result
    path: str = ""
    line: str = ""
    column: str = ""
    end_line: str = ""
    end_column: str = ""
    code: str = ""
    message: str = ""
    severity: str = ""
    url: str = ""
    edits: str = ""
    fix_title: str = ""
    fix_is_safe: str = ""


class CommentForm(_Table, frozen=True):
    pattern: Word  # matches the directive in a comment, with its rules in the group `codes`
    reach: Literal["line", "next-line", "beside", "onwards", "end", "file"] = "line"
    languages: Words = ()  # none: every one
    also_read_by: Words = ()
    blanket_for: Words = ()  # those of them that take it to be about every rule
    file_if_first: bool = False  # before any code, it is about the whole file
    onwards_if_alone: bool = False  # on a line of its own, it starts a range
    in_code: bool = False  # it is an attribute or an annotation at the start of a line
    covers_block: bool = False  # above a block, it is about all of it

    @property
    def is_for_block(self) -> bool:
        """Its range ends with the indented block that it opens, or that it stands in."""
        return self.onwards_if_alone and self.covers_block


class Comments(_Table, frozen=True):
    """Suppression comments."""

    forms: tuple[CommentForm, ...] = ()
    hint: str = ""  # matches any lower-cased text that has one, so that others need no parsing
    inline_settings: str = ""  # matches other comments that configure the analyzer
    ignore_args: Words | None = None  # make it report what comments hide; None if it cannot
    unused_args: Words = ()  # make it report the comments that hide nothing
    unused_rule: str = ""
    unused_codes: str = ""  # finds, in such a report, each rule that is unused; "" for a blanket
    rules: Rules = ""  # that are about the comments themselves
    wider: dict[str, Word] = field(default_factory=dict)  # rules, and another name that covers them
    names: Literal["exact", "dotted", "words", "groups", "last", "numbers", "prefixed"] = "exact"
    aliases: Rules = ""  # names in a comment that may stand for any rule
    rules_vary: bool = False  # other rules than those that run here may run elsewhere
    not_rules: Rules = ""  # what a comment may name for a command that Reef does not run
    skips_code: str = ""  # matches a file that may have code which it does not look at here


class OwnBaseline(_Table, frozen=True):
    """A file in which the analyzer itself lists findings that it is not to report."""

    file: str = ""  # in each package
    setting: str = ""  # finds the name of another one in its configuration or its args
    empty: str = ""  # the content that lists nothing


class Fixing(_Table, frozen=True):
    since: Version = ""  # the edits in the reports of older versions are wrong
    command: Words = ()  # applies the safe fixes of some rules, where reports cannot
    files: Words = ("*",)  # that need the command
    unsafe_args: Words = ()
    rule: tuple[str, str] = ("^", "")  # a substitution that spells a rule as the command takes it


class LanguageServer(_Table, frozen=True):
    """How the diagnostics of its language server become those of its command line."""

    names: Words = ()  # of its program, or in its `serverInfo`
    rule: Word = "{code}"
    numbered_rule: str = ""  # in its place, for a code that is a number
    rule_without_code: Word = "{source}-{message}"
    list_rules: Words = ()  # make the bundled program print the `name` and `code` of each rule
    not_codes: Words = ()  # that many rules share
    maybe_syntax: Rules = ""  # say that the file was not checked, if it does not parse
    hints: bool = True  # are findings; false if the command line never reports them
    flags_whole_files: bool = False  # with an empty range at their start


class WorkerCommand(_Table, frozen=True):
    """A command line that a worker may run."""

    command: Annotated[Words, Meta(min_length=1)]
    options: Words = ()
    added: Words = ()


class KnownHook(_Table, frozen=True):
    """A pre-commit hook that runs the analyzer."""

    ids: Words
    repos: Words = ()  # the last part of the address of each repository whose tags are versions
    package: str = ""  # what such a tag installs, with `{version}`
    wrapping: str = ""  # matches what is the hook's own in an argument for the analyzer
    args: Words = ()  # that it has unless the project gives others


class Usage(_Table, frozen=True):
    """How projects install and run it, for `reef init` and `packages`."""

    pypi: str = ""
    npm: str = ""
    hooks: tuple[KnownHook, ...] = ()
    subcommands: Words = ()  # that check
    other_subcommands: Words = ()
    fix_args: Words = ()
    dropped_args: Words = ()  # they do not change what is found; one with `=` takes a value
    flags: Words = ()  # other options that take no value
    required_version: str = ""  # finds one in its configuration


class Definition(_Table, frozen=True):
    enabled: bool = True
    args: Words = ()
    executable: Word | None = None
    timeout: Seconds = 300
    inputs: Words = ()  # patterns of further files whose change makes results stale
    packages: Words = ()  # that Reef installs, and runs it from
    based_on: str = ""  # a shipped analyzer that this table runs in another way

    notes: str = ""  # for the manual

    # What it checks
    languages: Words = ()
    files: Words | None = None  # None: every file
    include: Words = ()
    exclude: Words = ()
    include_regex: Words = ()  # each has to match
    exclude_regex: Words = ()
    shebangs: Words = ()
    more_files: tuple[MoreFiles, ...] = ()
    scope: Literal["file", "workspace", "project"] | None = None

    # Where it is used
    detect: Literal["config", "files"] = "config"
    config_files: tuple[Word | ConfigFile, ...] = ()
    other_config_files: Words = ()
    user_config_files: Words = ()
    config_args: Words = ()
    module_files: Words = ()  # each makes a package too, within one that is configured
    default_config: str = ""
    needs_config: bool = False
    finds_nested_config: bool = False
    one_package: bool = False
    replaces: str = ""
    only_with: str = ""  # an ending: a package needs such a file, and has to depend on the analyzer

    # How it runs
    command: Annotated[Words, Meta(min_length=1)] | None = None
    other_program: str = ""  # that takes the same words
    args_since: dict[Version, Words] = field(default_factory=dict)
    preload: Words = ()  # scripts in analyzers/preloads/ that Node loads before the program
    refused_config: str = ""
    pass_filenames: bool = False  # to one that would choose its files itself
    stdin: Words = ()
    list_files: Words = ()
    version_args: Words = ()
    min_version: Version = ""
    refused_args: Words = ()
    args_files: Words = ()  # in the package, from which it takes further arguments
    installed_in: Words = ()  # further folders of a project that may have its executable
    variables: Words = ()
    environment: dict[str, str] = field(default_factory=dict)  # "" removes a variable
    loads_code: bool = True
    may_write: bool = True
    bundled: bool = False
    cache_variable: str = ""  # keeps its cache out of the tree where a worker runs it
    worker_commands: tuple[WorkerCommand, ...] = ()
    implementation: str = ""  # a class of Reef's own that takes the place of a command

    # What it prints
    ok_exit_codes: tuple[int, ...] = (0, 1)
    format: Word = "sarif"
    pattern: Word | None = None
    json: JsonOutput = JsonOutput()
    output: Word = "stdout"  # or "stderr", or the name of a file in `{scratch}`
    finished: str = ""  # must match what it prints, or that was cut off
    files_read: str = ""
    files_excluded: str = ""
    files_failed: str = ""
    list_pattern: Word = r"^(.+)"  # finds each name in what `list_files` prints
    needs_utf8: bool = False  # it skips or misreads other files in silence
    unread_are_excluded: bool = False  # only its configuration makes it pass over a file in silence
    bad_config: str = ""
    columns: Literal["code-points", "bytes", "utf-16"] = "code-points"
    first_column: Literal[0, 1] = 1
    counts_bom: bool = False
    whole_lines: bool = False  # its logs give column 1 for both ends
    unicode_line_ends: bool = False
    rule_url: str = ""
    rule_urls: dict[str, str] = field(default_factory=dict)  # for the rules that a key matches

    rules: RuleClasses = RuleClasses()
    comments: Comments = Comments()
    baseline: OwnBaseline = OwnBaseline()
    fix: Fixing = Fixing()
    usage: Usage = Usage()
    server: LanguageServer = LanguageServer()

    given: Words = ()  # the keys that the table spelled out, if only with their defaults

    @property
    def is_own_command(self) -> bool:
        return self.scope is None and bool(self.command)

    def stated(self) -> dict[str, object]:
        """The values that a table sets, by the names of their fields."""
        names = zip(self.__struct_fields__, self.__struct_encode_fields__, strict=True)
        return {
            name: getattr(self, name)
            for name, key in names
            if key != "given"
            if key in self.given or getattr(self, name) != getattr(_DEFAULTS, name)
        }


_DEFAULTS = Definition()
