// The samples that stand for hubs' edges. Each of $hubs is a number, and a property to set or remove.
UNWIND $hubs AS hub
MATCH (entity:$($label) {number: hub[0]})
SET entity += hub[1]
