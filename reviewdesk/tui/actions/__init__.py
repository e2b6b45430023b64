"""What the keys do. The key table imports each module when its key is first pressed."""
