"""Findings about a dependency, which their message identifies and the code around them does not."""

import re
from functools import lru_cache

from reef_lsp.anchors.document import has_grammar
from reef_lsp.files.text import Text
from reef_lsp.model.report import Report, SubjectKind
from reef_lsp.syntax.digests import is_whole_file

_READ = 4000  # characters of a message
_ADVISORY = re.compile(
    r"\b(?:GHSA(?:-[a-z0-9]{4}){3}|SNYK-[A-Z0-9-]+-\d+|(?:DSA|DLA|USN|NSWG-ECO)-\d+(?:-\d+)?"
    r"|(?:CVE|PYSEC|RUSTSEC|GO|OSV|MAL|GMS|GSD|ALAS2?|ELSA|R[HL]SA|ALSA|WS)-\d{4}[-:]\d+)",
    re.IGNORECASE,
)
_LIST_OF_PACKAGES = re.compile(
    r"(?:^|/)(?:[^/]*[.-]lock(?:file|b|\.(?:json|yaml|hcl|toml))?|npm-shrinkwrap\.json"
    r"|go\.(?:mod|sum)|Package\.resolved|[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)"
    r"|requirements/[^/]*\.(?:txt|in))$"
)
_MANIFEST = re.compile(
    r"(?:^|/)(?:(?:package|composer)\.json|(?:pyproject|Cargo)\.toml|Pipfile|Gemfile|pom\.xml"
    r"|setup\.(?:py|cfg)|[^/]*\.(?:gradle|gradle\.kts|csproj|gemspec)|packages\.config"
    r"|pubspec\.yaml|environment\.ya?ml)$"
)
_ON_THE_TOPIC = re.compile(r"vulnerab|advisor|dependenc|licen[cs]|outdated|yanked", re.IGNORECASE)

_NAME = r"(?<![\w@./:-])(@?[A-Za-z][\w./:+-]{0,200}?)"
_VERSION = r"v?(\d[\w.:+~-]*\w|\d)"
_LABELLED_NAME = re.compile(r"""\b(?:package|library)(?: name)? *: *['"`]?([^\s,'"`]+)""", re.I)
_LABELLED_VERSION = re.compile(
    rf"(?:\b(?:installed|current) version|^ *version|, version) *:? *{_VERSION}", re.I | re.M
)
_JOINED = re.compile(rf"{_NAME}(?:@|==| at version ){_VERSION}")
_SIDE_BY_SIDE = re.compile(rf"""{_NAME}['"`]?,? \(?(?:version:? )?['"`]?{_VERSION}""")
_REMEDY = re.compile(r"\b(?:fix|upgrad|updat|patch|remediat)[a-z]*[ :].*?(?:\. |;|$)", re.I | re.M)
_COUNT = re.compile(r"\b(\d+) (?:\w+ ){0,2}(?:vulnerabilit|advisor|issue)", re.IGNORECASE)

_is_code = lru_cache(maxsize=64)(has_grammar)  # it is asked for each finding of a file


def is_about_dependency(report: Report) -> bool:
    path, span = report.path, report.span
    has_place = report.subject_kind is SubjectKind.FILE and span and not is_whole_file(span)
    if _is_code(path):
        # A rule about code may cite an advisory too, and then the code is what is reviewed.
        return names_an_advisory(report.code) and (not has_place or lists_packages(path))
    if _LIST_OF_PACKAGES.search(path):
        return True
    if _MANIFEST.search(path):
        return _is_on_the_topic(report)
    message = report.message[:_READ]
    is_cited = names_an_advisory(message) and (not has_place or bool(_labelled(message)))
    return is_cited or names_an_advisory(report.code)


def is_placed(report: Report, text: Text) -> bool:
    """Some tools give all of line 1 for no place at all. A line that pins a version has a digit."""
    span = report.span
    if span is None or is_whole_file(span):
        return False
    return span.end_line > 1 or any(map(str.isdigit, text.line(1))) or not _is_on_the_topic(report)


def lists_packages(path: str) -> bool:
    return bool(_LIST_OF_PACKAGES.search(path) or _MANIFEST.search(path))


def names_an_advisory(text: str) -> bool:
    return bool(_ADVISORY.search(text))


def identity(report: Report, text: Text | None) -> list[str] | None:
    """The advisories, packages and versions; None unless the report names one of each.

    They outlast a rewording, a new severity or a new fixed version, as the message would not.
    """
    message = report.message[:_READ]
    own, cited = (set(_ADVISORY.findall(each.upper())) for each in (report.code, message))
    advisories = own if own & cited else own | cited  # beside the rule's own, they are aliases
    problem = _REMEDY.sub("", message)  # the version to upgrade to is not the one at fault
    packages = _labelled(message) or [*_JOINED.findall(problem), *_listed(problem, text)]
    if not (advisories and packages):
        return None
    named = {f"{name} {version}" for name, version in packages}
    return [*sorted(advisories), *sorted(named), *_COUNT.findall(message)]


def _is_on_the_topic(report: Report) -> bool:
    said = f"{report.code} {report.message[:_READ]}"
    return bool(_ADVISORY.search(said) or _ON_THE_TOPIC.search(said))


def _labelled(message: str) -> list[tuple[str, str]]:
    names, versions = _LABELLED_NAME.findall(message), _LABELLED_VERSION.findall(message)
    return list(zip(names, versions, strict=True)) if len(names) == len(versions) else []


def _listed(message: str, text: Text | None) -> list[tuple[str, str]]:
    """Any word before a number looks like a package, so the file has to list the two together."""

    def is_listed(name: str, version: str) -> bool:
        entry = rf"{re.escape(name)}\W{{1,40}}(?:version\W{{1,9}})?v?{re.escape(version)}(?![\w.])"
        return bool(text and name.lower() != "version" and re.search(entry, text.content))

    return [pair for pair in _SIDE_BY_SIDE.findall(message) if is_listed(*pair)]
