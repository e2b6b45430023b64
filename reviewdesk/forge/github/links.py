"""The earlier home of these two."""

from reviewdesk.forge.registry import pull_ref, repo_ref

__all__ = ["pull_ref", "repo_ref"]
