// The version of a copy, or no row if it is out of sight.
MATCH (graph:LfcGraph {label: $label})
RETURN graph.version AS version
