"""What a model is asked, which model, and what its answer means."""
