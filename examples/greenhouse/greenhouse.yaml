name: greenhouse
uses: [greenhouse]
world:
  objects: {Plant: [fern, cactus, basil]}
  facts:
    - near(fern)
goal: all(watered(p) for p in Plant)
limits: {skills: 40, seconds: 600}

tree:
  recover:
    do:
      achieve: all(watered(p) for p in Plant)
    on: {can_empty: refill}

hand:
  - do: water
  - for: {p: Plant}
    if: not watered(p)
    do: {go_to: {plant: p}}
