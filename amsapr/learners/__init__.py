"""From labelled data to a scorer."""
