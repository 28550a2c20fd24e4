"""Labels, from a column, a second table, incidents, or the places of the files."""
