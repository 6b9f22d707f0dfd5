"""Two stores behind one interface: Neo4j, and Parquet files read in process."""
