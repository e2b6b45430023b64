"""Hindsight: sharing a team's log through its bank, and recalling from it."""

ADDRESS_SETTING = "HINDSIGHT_API_URL (or memory.url in config.toml)"
