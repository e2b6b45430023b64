"""Keyboard-driven code review that remembers what a team rejects."""

__version__ = "0.1.0"
