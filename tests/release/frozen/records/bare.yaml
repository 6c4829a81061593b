name: bare
uses: [logbook]
world:
  objects: {Room: [hall, porch, cellar]}
  facts: [key_in(porch)]
goal: has_key()
tree:
  sequence:
    - search: {room: hall}
    - search: {room: porch}
    - search: {room: cellar}
    - take
