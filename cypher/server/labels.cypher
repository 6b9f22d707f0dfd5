// Every label in use, and whether it is that of a graph's copy.
CALL db.labels() YIELD label
RETURN label, EXISTS { MATCH (:LfcGraph|LfcHidden {label: label}) } AS imported
