"""The steps of a review, written against the Protocols in `ports`."""
