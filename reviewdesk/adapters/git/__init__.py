"""Git, through its plumbing commands: they ignore settings for display, and never write to the index."""
