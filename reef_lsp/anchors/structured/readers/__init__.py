"""One module for each family of formats. `formats.py` names the `Format` that a file gets."""
