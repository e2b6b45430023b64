"""What the keys do, each with its own dialogs. A module is imported when its key is first pressed."""
