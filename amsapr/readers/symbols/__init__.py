"""What is done to symbols once every file is in."""
