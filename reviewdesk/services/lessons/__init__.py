"""Failing checks, remembered fixes and what they add up to."""
