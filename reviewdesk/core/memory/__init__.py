"""What a team's bank is sent, and what it gives back."""
