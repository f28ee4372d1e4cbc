"""From a flagged statement to the places that it depends on, and their digest."""
