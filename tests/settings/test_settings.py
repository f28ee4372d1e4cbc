import pytest

from reef_lsp.model.errors import ReefError
from reef_lsp.settings.reading import parse

TEXT = (
    '# café\nexclude = ["vendor/**"]\n\n[analyzers.ruff]\nargs = ["--select", "S"]\ntimeout = 5\n'
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(encoding, ending):
    settings = parse(TEXT.replace("\n", ending).encode(encoding))
    assert settings.exclude == ("vendor/**",)
    assert settings.analyzers["ruff"].args == ("--select", "S")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("detect = \n", "line 1"),
        ("detcet = false", "Did you mean `detect`"),
        ("[analyzer.ruff]", "Did you mean `analyzers`"),
        ("[analyzers.own]\nok_exit_codes = [0]", "Did you mean `ok-exit-codes`"),
        ("[policy]\nforbidden = []", "Did you mean `forbid`"),
        ('exclude = "vendor"', "bad value for `exclude`"),
        ("[analyzers.ruff]\ntimeout = -1", "bad value for `analyzers.ruff.timeout`"),
        ("analyzers = 1", "must be a table"),
        ("analyzers.ruff = true", "must be a table"),
        ("policy = []", "must be a table"),
        ('[acks.scope]\nS602 = "file"', "bad value for `acks.scope`"),
        ('[acks.renamed]\nOLD = "NEW"', "SOURCE:OLD"),
    ],
)
def test_each_mistake_is_named(text, message):
    with pytest.raises(ReefError, match=message):
        parse(text.encode())
