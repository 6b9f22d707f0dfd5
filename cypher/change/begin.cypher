// Records the next version, and keeps other writers out. No row unless it follows $version.
MATCH (graph:LfcGraph {label: $label, version: $version})
SET graph += $info
RETURN graph.name AS name
