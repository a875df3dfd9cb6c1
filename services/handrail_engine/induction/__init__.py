"""Rule induction. `api` is the way in; importing this package loads nothing."""
