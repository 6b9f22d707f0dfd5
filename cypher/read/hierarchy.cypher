// The imported hierarchy of relations, as parallel lists. No row if there is none.
MATCH (hierarchy:LfcHierarchy {label: $label})
RETURN hierarchy.relations AS relations, hierarchy.parents AS parents
