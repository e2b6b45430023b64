"""Measuring the learning on a repository's own history."""
