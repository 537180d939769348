domains:
  - domain: bins.json
  - domain: kennel.db
n: 24
seed: 3
model: none
embedding_model: none
