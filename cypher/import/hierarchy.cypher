// The hierarchy of relations, as parallel lists.
CREATE (:LfcHierarchy {label: $label, relations: $relation, parents: $parent})
