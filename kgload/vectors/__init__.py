"""Embeddings of the lines of a graph, and search by meaning in either store."""
