name: sorting
description: A quadruped carries cubes through a door and sorts them by colour. A selector chooses each skill.
uses: [sorting]

world:
  scene: door_lane
  cubes: 4
  door: latch
  disturbances: {slip: 0, draught: 0, nudge: 0}

goal: all(in_box(c) for c in Cube) and (at(past_door) or at(table)) and door_latched()

limits:
  skills: 30 + 12 * count(Cube)
  seconds: 120 + 45 * count(Cube)

selector: hand

script:
  - lie_down
  - for_each: {c: Cube, do: [pick, to_back]}
  - stand_up
  - walk_to_door
  - open_door
  - walk_through
  - close_door
  - walk_to_table
  - for_each: {c: Cube, do: [pick, to_box]}

hand:
  # A cube in the hand goes into its box, or else onto the back. With the floor cleared the robot stands up
  # first, so that the arm moves while the legs do.
  - if: not any(at(z) and on_floor(c, z) for c in Cube for z in Zone)
    do: stand_up
  - do: to_box
  - do: to_back
  # No skill leads back, so nothing is left on the floor of a zone.
  - if: not lying() and any(at(z) and on_floor(c, z) for c in Cube for z in Zone)
    do: lie_down
  - if: lying()
    do: pick
  - do: close_door
  - if: at(table)
    do: pick
  - if: at(past_door)
    do: walk_to_table
  - do: walk_through
  - do: open_door
  - if: at(start)
    do: walk_to_door
