"""One module a file format. Each gives named columns, and none decides what they mean."""
