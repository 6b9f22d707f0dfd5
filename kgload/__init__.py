"""Knowledge graphs: their sources, the two stores and the managed Neo4j server."""
