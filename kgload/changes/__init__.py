"""Adding triples to a stored graph, and removing them."""
