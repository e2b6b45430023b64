"""Hindsight: a team's bank, and this machine's account of what it holds."""

ADDRESS_SETTING = "HINDSIGHT_API_URL (or memory.url in config.toml)"
