"""Diffs as data: reading a patch, its files and hunks, and what kind of file each is."""
