"""absl binaries that run the papers' experiments."""
