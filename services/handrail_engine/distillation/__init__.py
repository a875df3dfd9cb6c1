"""Small rules that play well: copied from a teacher, and tuned by their return."""
