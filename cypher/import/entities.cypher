// A batch of entities, as parallel lists.
UNWIND range(0, size($number) - 1) AS i
CREATE (:$($label) {id: $id[i], name: $name[i], number: $number[i], entityTypes: $types[i]})
