"""Remembered fixes, repeated mistakes and statistics."""
