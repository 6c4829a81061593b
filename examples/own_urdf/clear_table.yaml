name: clear_table
description: A robot from its own URDF pushes three blocks off a table.
uses: [pusher]

world:
  scene: described
  robot: {urdf: pusher.urdf, at: [0, 0, 0.3], fixed: true}
  bodies:
    table: {box: [0.7, 0.7, 0.3], at: [0, 0, 0.15], fixed: true, colour: [0.72, 0.56, 0.38]}
    red: {type: Block, box: [0.06, 0.06, 0.06], at: [0.25, 0, 0.33], colour: [0.85, 0.2, 0.2]}
    green: {type: Block, box: [0.06, 0.06, 0.06], at: [0.04, 0.25, 0.33], colour: [0.2, 0.7, 0.3]}
    blue: {type: Block, box: [0.06, 0.06, 0.06], at: [-0.05, -0.24, 0.33], rpy: [0, 0, -0.2], colour: [0.2, 0.4, 0.9]}

goal: all(fallen(b) for b in Block)
limits: {skills: 20, seconds: 60}
