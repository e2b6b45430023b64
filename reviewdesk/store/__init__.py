"""Everything on disk: the log, the cache, and what a person wrote."""
