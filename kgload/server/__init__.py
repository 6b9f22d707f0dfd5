"""A Neo4j server that kgload installs and runs for users who have none."""
