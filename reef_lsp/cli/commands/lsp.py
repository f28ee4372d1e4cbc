"""`reef lsp`."""

import click


@click.command()
@click.option(
    "--stdio", is_flag=True, expose_value=False, help="The default; some editors pass it."
)
def lsp() -> int:
    """Run the language server on stdin and stdout."""
    from reef_lsp.lsp.main import serve  # pygls takes a second to import

    return serve()
