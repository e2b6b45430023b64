"""Keeping the log and the team's bank in step, and recalling from both."""
