// All relationships that leave a graph's entities. Neo4j keeps this count, so it costs nothing.
MATCH (:$($label))-[edge]->()
RETURN count(edge) AS edges
