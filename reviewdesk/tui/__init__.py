"""The desk on a terminal. Only this package uses Textual."""
