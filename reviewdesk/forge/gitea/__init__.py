"""Gitea. Forgejo answers the same calls."""
