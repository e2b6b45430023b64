"""One review: running its sources, and deciding, writing and fixing in it."""
