"""What is posted to a pull request, and what is read from it."""
