"""A comment: what its source said, the code that it is anchored to, and the records about it."""
