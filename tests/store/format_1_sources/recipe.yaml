domains:
  - texts.py
  - lockers.py:Lockers
  - clinic
  - variant
  - mcp:python3 -S server.py
n: 15
helpful_errors: 0.5
model: none
embedding_model: none
