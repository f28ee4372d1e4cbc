"""What a worker may do. Each action is ruled on, and the ruling recorded, before it runs."""
