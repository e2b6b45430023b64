"""The desk: everything that owns the terminal."""
