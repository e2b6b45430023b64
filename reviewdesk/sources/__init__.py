"""What makes findings."""
