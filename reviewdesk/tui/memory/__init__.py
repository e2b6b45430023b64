"""The memory screen: one frame, and a page for each thing that the team's memory holds."""
