"""The rule editor, and the views of what an edit does."""
