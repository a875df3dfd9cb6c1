"""Checks and submits the jobs that step an environment."""
