// IMPLIES and CONTRADICTS. The premises of one inference share its number.
UNWIND $links AS link
MATCH (premise) WHERE elementId(premise) = link.premise
MATCH (conclusion) WHERE elementId(conclusion) = link.conclusion
CREATE (premise)-[made:$(link.type)]->(conclusion)
SET made = link.fields
