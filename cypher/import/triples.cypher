// A batch of triples. Each entity is looked up once; $subjects and $objects are places in $numbers.
UNWIND $numbers AS number
MATCH (entity:$($label) {number: number})
WITH entity ORDER BY number
WITH collect(entity) AS entities
UNWIND range(0, size($relations) - 1) AS i
WITH entities[$subjects[i]] AS subject, $types[$relations[i]] AS type, entities[$objects[i]] AS object
CREATE (subject)-[:$(type)]->(object)
