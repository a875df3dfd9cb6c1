"""Handrail's algorithms, with no network or database: rule induction, learning and tasks."""
