"""Several governed runs under one ledger. No patch is forced, and their sum is checked again."""
