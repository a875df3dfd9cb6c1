"""Runs jobs. A worker needs only gRPC, so it can be anywhere."""
