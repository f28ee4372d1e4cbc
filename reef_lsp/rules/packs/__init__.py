"""A team's own rules, in ast-grep's format."""
