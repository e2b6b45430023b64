"""Hindsight: a team's bank, and this machine's account of what it holds."""
