// A closure's own node. There is no row if it has been written before.
UNWIND [$fields] AS fields
WITH fields WHERE NOT EXISTS { (:LfcClosure {closure: fields.closure}) }
CREATE (closure:LfcClosure)
SET closure = fields, closure.written = datetime()
RETURN elementId(closure) AS element
