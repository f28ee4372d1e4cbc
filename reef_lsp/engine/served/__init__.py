"""Findings that another language server reports, held against the acks. None of them is stored."""
