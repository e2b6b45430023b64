"""What services need from the outside. Adapters fit these by shape."""
