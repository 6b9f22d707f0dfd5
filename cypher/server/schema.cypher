// The constraints and indexes that all graphs share.
CREATE CONSTRAINT lfc_graph IF NOT EXISTS FOR (g:LfcGraph) REQUIRE g.name IS UNIQUE;
CREATE CONSTRAINT lfc_lock IF NOT EXISTS FOR (l:LfcLock) REQUIRE l.graph IS UNIQUE;
CREATE CONSTRAINT lfc_run IF NOT EXISTS FOR (r:LfcRun) REQUIRE r.id IS UNIQUE;
CREATE CONSTRAINT lfc_fact IF NOT EXISTS FOR (f:LfcFact) REQUIRE f.key IS UNIQUE;
CREATE INDEX lfc_case IF NOT EXISTS FOR (c:LfcCase) ON (c.run);
CREATE INDEX lfc_degrees IF NOT EXISTS FOR (d:LfcDegrees) ON (d.label, d.number);
CREATE INDEX lfc_case_key IF NOT EXISTS FOR (c:LfcCase) ON (c.run, c.questionsKey);
CREATE INDEX lfc_check IF NOT EXISTS FOR (c:LfcCheck) ON (c.run, c.consistent, c.family);
CREATE INDEX lfc_rejected IF NOT EXISTS FOR (f:LfcFact) ON (f.graph, f.rejectionCount, f.rejectionMargin);
