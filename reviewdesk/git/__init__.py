"""Local targets. Git runs through its plumbing commands, which ignore display settings and never write."""
