"""Where external simulators dial in, and workers lease them. It keeps nothing but open streams."""
