"""What the rows and columns are for. Values decide, names break ties, and doubt is refused."""
