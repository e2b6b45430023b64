"""The built-in analyzers."""
