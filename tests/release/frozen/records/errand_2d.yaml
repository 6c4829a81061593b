name: errand_2d
uses: [logbook]
world: {scene: errand_2d}
tree:
  sequence:
    - glide: {label: a}
    - glide: {label: b}
    - glide: {label: c}
    - glide: {label: d}
