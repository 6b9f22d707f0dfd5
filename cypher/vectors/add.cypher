// A batch of lines with their vectors, as parallel lists.
UNWIND range(0, size($keys) - 1) AS i
CREATE (line:$($label) {key: $keys[i], text: $texts[i]})
WITH line, i
CALL db.create.setNodeVectorProperty(line, 'vector', $vectors[i])
