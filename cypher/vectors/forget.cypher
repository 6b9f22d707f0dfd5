// Removes the record of an emptied vector index.
MATCH (index:LfcVectors {graph: $graph})
DELETE index
