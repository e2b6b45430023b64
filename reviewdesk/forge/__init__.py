"""Pull requests: what every forge shares, and a folder for each."""
