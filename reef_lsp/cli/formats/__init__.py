"""Ways to print findings. Each module has `write(listing)`, and is imported only when chosen."""

FORMATS = {"text": "text", "json": "json_"}
