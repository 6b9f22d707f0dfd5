// Which model filled a graph's vector index, and which version of the graph it matches.
MATCH (index:LfcVectors {graph: $graph})
RETURN properties(index) AS info
