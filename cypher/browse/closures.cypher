// Closures and edits
MATCH (c:LfcClosure)
RETURN c.closure AS closure, c.graph AS graph, c.folder AS folder,
       COUNT { (c)-->(:LfcClaim) } AS claims,
       COUNT { (c)-->(:LfcClaim {overturned: true}) } AS overturned
ORDER BY c.written DESC
