"""The model as a source of findings, and as someone to ask."""
