"""The commands, grouped by subject. Heavy packages are imported late, so that `--help` stays quick."""
