"""What `reef lsp` and `reef wrap` say and do alike. None of it may import pygls or lsprotocol."""

DRAFT_SUFFIX = ".reef-ack"  # here, as the relay needs it before the engine is loaded
