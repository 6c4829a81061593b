name: building
uses: [logbook]
world: {scene: building, rooms: 4, disturbances: {person: 1, blocked: 1}}
tree:
  sequence:
    - roll: {label: a}
    - roll: {label: b}
    - roll: {label: c}
    - roll: {label: d}
