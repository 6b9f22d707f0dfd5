"""Runs in Neo4j, for inspection in Browser."""
