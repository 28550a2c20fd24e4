"""From a table or from lines to cases, one module for each layout."""
