"""Traces: what an agent saw and did, one row a step."""
