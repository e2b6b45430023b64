"""Other tools' findings files as a source."""
