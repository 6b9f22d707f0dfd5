// The graphs that are in sight.
MATCH (graph:LfcGraph)
RETURN properties(graph) AS graph
ORDER BY graph.name
