"""The sole owner of the database and the stored files."""
