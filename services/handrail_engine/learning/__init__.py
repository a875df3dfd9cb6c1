"""Learners. Only `settings` is light to import."""
