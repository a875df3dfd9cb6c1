"""Experiments: arms and seeds from a TOML file, run as ordinary jobs, with one report."""
