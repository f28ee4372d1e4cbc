"""Throwaway copies of the tree, from which nothing leads back into the user's own."""
