name: door_lane
uses: [logbook]
world: {scene: door_lane, cubes: 1, disturbances: {slip: 0.5, draught: 0.5}}
tree:
  sequence:
    - swing: {label: a}
    - swing: {label: b}
    - swing: {label: c}
    - swing: {label: d}
