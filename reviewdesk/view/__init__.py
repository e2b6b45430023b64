"""Diff, comments and a width in; rows of (text, role) spans out. No Textual, no I/O."""
