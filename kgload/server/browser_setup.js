// Runs before Neo4j Browser reads its state from localStorage.
{
  const { style, server } = document.currentScript.dataset;

  // A stored rule replaces lfc's for the same selector. Later rules win, so lfc's selectors keep
  // their order, and the user's others follow. `node` and `relationship` would restyle the user's
  // own graph, so only a Browser with no style yet gets those.
  const { node, relationship, ...annotationRules } = JSON.parse(style);
  const stored = JSON.parse(localStorage.getItem("neo4j.grass")) ?? { node, relationship };
  const rules = { node: {}, relationship: {}, ...annotationRules, ...stored };
  localStorage.setItem("neo4j.grass", JSON.stringify(rules));

  // Storage belongs to the port, which another home's server may have had. Browser would log in
  // with that server's password.
  if (localStorage.getItem("lfc.server") !== server) {
    localStorage.removeItem("neo4j.connections");
    localStorage.setItem("lfc.server", server);
  }
}
