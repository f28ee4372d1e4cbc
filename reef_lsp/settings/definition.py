"""All that Reef knows of an analyzer: the keys of a shipped definition and of `[analyzers.NAME]`.

docs/reference/definitions.md explains the common ones, and sends users here for the rest.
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
    dependency: Rules = ""  # about a package: with `whole_lines`, line 1 means no place
    unnecessary: Rules = ""
    removable: Rules = ""  # further dead or forbidden code, which is fixed by deleting it
    deprecated: Rules = ""
    in_code_points: Rules = ""  # their columns count those, whatever `columns` says
    # Acks lapse when the names that a message quotes change, and a syntax error stops the run.
    type_checker: bool = False
    past_syntax_errors: bool = False  # that type checker goes on to the other files
    in_message: str = ""  # its groups find a more precise rule in `RULE: MESSAGE`
    # Acks of the old rule hold for the new one.
    renamed: dict[str, Word] = field(default_factory=dict)


class JsonOutput(_Table, frozen=True):
    """Where `format = "json"` finds things. All but the first two keys are JMESPath."""

    lines: str = ""  # a regular expression whose group finds each of several values
    first_line: Literal[0, 1] = 1
    # In the whole output
    error: str = ""  # a message that fails the run
    version: str = ""  # saves starting it to ask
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
    # One that starts with e, f, crit or high is an error; with i, n, hint, style or low, info.
    severity: str = ""
    url: str = ""
    edits: str = ""
    fix_title: str = ""
    fix_is_safe: str = ""  # only `true` makes it so


class CommentForm(_Table, frozen=True):
    pattern: Word  # matches the directive in a comment, with its rules in the group `codes`
    # "beside" is the next line if the comment stands alone; "end" closes an "onwards".
    reach: Literal["line", "next-line", "beside", "onwards", "end", "file"] = "line"
    languages: Words = ()  # none: every one
    also_read_by: Words = ()  # other analyzers
    blanket_for: Words = ()  # those of them that take it to be about every rule
    file_if_first: bool = False  # before any code, it is about the whole file
    onwards_if_alone: bool = False  # on a line of its own, it starts a range
    # An attribute or an annotation that starts a line; may have a group `reason`.
    in_code: bool = False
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
    unused_rule: str = ""  # under which it reports them
    unused_codes: str = ""  # finds, in such a report, each rule that is unused; "" for a blanket
    rules: Rules = ""  # that are about the comments themselves
    wider: dict[str, Word] = field(default_factory=dict)  # rules, and another name that covers them
    # How else a comment may name a rule: "dotted" by a part of its path, "words" in lower case or
    # with `_`, "groups" by a start up to a `/`, "last" without its plugin, "numbers" by a number or
    # a range, "prefixed" after a `:`.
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
    # Applies safe fixes where reports cannot. `{codes}` is the rules with commas, a word with
    # `{code}` is repeated for each, and `{folder}` and `{name}` make up the file's path.
    command: Words = ()
    files: Words = ("*",)  # that need the command
    unsafe_args: Words = ()  # the `args` that the command must not get
    rule: tuple[str, str] = ("^", "")  # a substitution that spells a rule as the command takes it


class LanguageServer(_Table, frozen=True):
    """How the diagnostics of its language server become those of its command line."""

    names: Words = ()  # of its program, or in its `serverInfo`
    rule: Word = "{code}"
    numbered_rule: str = ""  # in its place, for a code that is a number
    rule_without_code: Word = "{source}-{message}"  # `{message}` is a short digest of the wording
    list_rules: Words = ()  # make the bundled program print the `name` and `code` of each rule
    not_codes: Words = ()  # that many rules share, so they count as no code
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
    other_subcommands: Words = ()  # that do not; they may have `*`
    fix_args: Words = ()  # that make it fix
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
    shebangs: Words = ()  # programs in the first line of a script without a suffix
    more_files: tuple[MoreFiles, ...] = ()
    scope: Literal["file", "workspace", "project"] | None = None

    # Where it is used
    detect: Literal["config", "files"] = "config"  # "files": it runs wherever it has files
    config_files: tuple[Word | ConfigFile, ...] = ()
    other_config_files: Words = ()  # that configure it, and make no package
    user_config_files: Words = ()  # the same, under `~`
    config_args: Words = ()  # options that name a configuration
    module_files: Words = ()  # each makes a package too, within one that is configured
    default_config: str = ""  # stands for `{config}` where there is none
    needs_config: bool = False  # it cannot run in a folder without one
    # By itself, so only another executable makes a package; with `needs_config`, only the outermost
    # configuration.
    finds_nested_config: bool = False
    one_package: bool = False  # it runs once, in the root
    replaces: str = ""  # an analyzer with the same configuration files; only one is detected
    only_with: str = ""  # an ending: a package needs such a file, and has to depend on the analyzer

    # How it runs
    command: Annotated[Words, Meta(min_length=1)] | None = None
    # Takes the same words, and runs if the name of the configuration or `packages` has it, or if
    # the first is not installed.
    other_program: str = ""
    # Arguments that only newer versions know.
    args_since: dict[Version, Words] = field(default_factory=dict)
    reads_pth_files: bool = False  # by itself, without starting Python
    preload: Words = ()  # scripts in analyzers/preloads/ that Node loads before the program
    # Matches a setting in its configuration that would make it fix or write.
    refused_config: str = ""
    pass_filenames: bool = False  # to one that would choose its files itself
    stdin: Words = ()
    list_files: Words = ()
    version_args: Words = ()  # asks for its version
    min_version: Version = ""
    refused_args: Words = ()  # options, with `*`, that `args` and `args_files` may not have
    args_files: Words = ()  # in the package, from which it takes further arguments
    installed_in: Words = ()  # further folders of a project that may have its executable
    variables: Words = ()
    environment: dict[str, str] = field(default_factory=dict)  # "" removes a variable
    # False if it only parses: then installed packages do not matter, and it needs no sandbox.
    loads_code: bool = True
    may_write: bool = True  # into the workspace; what it writes there is then no input
    bundled: bool = False  # Reef's own copy stands in until the workspace is trusted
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
    bad_config: str = ""  # matches a complaint on stderr that fails the run
    columns: Literal["code-points", "bytes", "utf-16"] = "code-points"
    first_column: Literal[0, 1] = 1
    counts_bom: bool = False
    whole_lines: bool = False  # its logs give column 1 for both ends
    unicode_line_ends: bool = False  # U+2028 and U+2029 end a line
    rule_url: str = ""
    # Links for the rules that a key matches, which may use its named groups.
    rule_urls: dict[str, str] = field(default_factory=dict)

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
