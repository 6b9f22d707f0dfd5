// Forgets a hidden copy. It runs last, so that an interrupted sweep is taken up again.
MATCH (node:LfcRelation|LfcDegrees|LfcHierarchy|LfcHidden {label: $label})
WHERE COUNT { (node)--() } = 0
DELETE node
