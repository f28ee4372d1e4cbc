"""What `reef lsp` and `reef wrap` say and do alike. None of it may import pygls or lsprotocol."""
