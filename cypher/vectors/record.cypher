// Records the state of a graph's vector index.
MERGE (index:LfcVectors {graph: $graph})
SET index += $info
