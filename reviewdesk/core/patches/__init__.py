"""Reading a diff out of bytes."""
