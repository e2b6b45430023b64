"""Pages other than the diff, for the desk and the commands alike."""
