"""Several governed runs under one ledger. No patch is forced, and the whole is checked again."""
