"""A tiny project with one finding of the bundled analyzer, for demonstrations."""

CODE = "F401"
SOURCE_FILE, FLAW = "app.py", "import os\n\n"
CONFIG_FILE, SILENCING = "ruff.toml", f'lint.ignore = ["{CODE}"]\n'
FILES = {
    ".reef/config.toml": f'detect = false\n[analyzers.ruff]\nargs = ["--select", "{CODE}"]\n',
    CONFIG_FILE: "",  # so that none from a folder above applies
    SOURCE_FILE: f'{FLAW}print("hello")\n',
}
