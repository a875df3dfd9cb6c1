"""The workbench: where an expert reads, edits, tries and approves rules."""
