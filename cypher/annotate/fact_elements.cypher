// Records which of a user's nodes each fact is about. A relationship would join their traversals.
UNWIND $facts AS fields
MATCH (fact:LfcFact {key: fields.key})
SET fact.subjectElement = fields.elements[0], fact.objectElement = fields.elements[1]
