// The properties that a node has.
MATCH (node) WHERE elementId(node) = $element
UNWIND keys(node) AS key
RETURN key ORDER BY key
