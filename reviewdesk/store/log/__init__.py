"""A team's log: TinyDB over an append-only journal, with an SQLite index."""
