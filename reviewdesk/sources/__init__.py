"""Sources of findings: the model, the analyzers, the user's checks and other tools' files."""
