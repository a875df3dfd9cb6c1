"""Checks traces, and submits the jobs that turn them into rules."""
