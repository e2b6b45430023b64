"""The user's editor and clipboard."""
