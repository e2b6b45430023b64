"""One outside thing each. Failures leave here as `DeskError`s worded for the user."""
