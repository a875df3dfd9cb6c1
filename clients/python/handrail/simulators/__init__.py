"""External simulators: their protocol, the kit that serves a Gymnasium environment, and the checker."""
