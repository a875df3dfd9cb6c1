"""The gRPC services and the workers that run their jobs."""
