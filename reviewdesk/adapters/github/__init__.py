"""GitHub and GitHub Enterprise, through PyGithub."""
