"""What may hold a comment: the gate, votes and rules."""
