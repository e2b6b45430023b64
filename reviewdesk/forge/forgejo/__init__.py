"""Forgejo, which runs Codeberg."""
