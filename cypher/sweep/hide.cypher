// Takes a graph out of sight. If a user has linked to its node, this fails and changes nothing.
MATCH (graph:LfcGraph {name: $graph})
CREATE (:LfcHidden {graph: $graph, label: graph.label})
DELETE graph
