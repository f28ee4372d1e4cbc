"""The `rules` source: Reef's built-in rules, and a team's packs. It runs nothing of the project."""
