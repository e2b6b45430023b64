"""Mistakes, their fixes and their counts."""
