rules:
  - match: { type: deadlock }
    resolvers: [{ type: cancel_youngest }]
  - match: { type: livelock }
    resolvers: [{ type: tiebreaker }, { type: cancel_all }]
