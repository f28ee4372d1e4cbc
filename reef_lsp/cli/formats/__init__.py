"""Ways to print findings. Each module has `write(listing)`, and is imported only when chosen."""

FORMATS = {
    "text": "text",
    "json": "json_",
    "sarif": "sarif",
    "github": "github",
    "gitlab": "gitlab",
    "markdown": "markdown",
}
