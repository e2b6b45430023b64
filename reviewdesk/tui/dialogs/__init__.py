"""Dialogs that several actions use. They know the window, and nothing of the review."""
