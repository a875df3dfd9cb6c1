"""Searching for the mapping under which one task's rules earn most in another."""
