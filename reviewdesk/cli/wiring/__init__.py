"""Builds adapters from the configuration and hands them to services."""
