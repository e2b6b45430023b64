"""The user's own commands as a source."""
