"""What both ends of a gRPC call share."""
