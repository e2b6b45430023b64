"""The command line. Modules import late, so that start-up is short."""
