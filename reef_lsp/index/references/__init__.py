"""Who uses a symbol, and what it reaches. Worked out on demand: no refresh pays for it."""
