// The copies of a graph that are out of sight: replaced, dropped or never finished.
MATCH (hidden:LfcHidden {graph: $graph})
RETURN hidden.label AS label
