// How near some lines are to a query, in the order of $keys.
UNWIND $keys AS key
MATCH (line:$($label) {key: key})
RETURN collect(vector.similarity.cosine(line.vector, $query)) AS similarities
