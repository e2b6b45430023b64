"""A team's log: TinyDB over a journal, which is the truth, and an index that can be rebuilt from it."""
