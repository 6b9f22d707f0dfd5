// Blocks of entities' outgoing degrees, each as [number, total, degrees].
UNWIND $blocks AS fields
MERGE (block:LfcDegrees {label: $label, number: fields[0]})
SET block.total = fields[1], block.degrees = fields[2]
