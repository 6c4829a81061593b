# yaml-language-server: $schema=mission.schema.json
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

learning:
  actions: skills
  features:
    lying: lying()
    zone: {for: {z: Zone}, if: at(z)}
    door_open: door_open()
    door_latched: door_latched()
    holding: any(holding(c) for c in Cube)
    floor: count(on_floor(c, z) for c in Cube for z in Zone)
    back: count(on_back(c) for c in Cube)
    sorted: count(in_box(c) for c in Cube)
  progress: >
    count(Cube) - count(on_floor(c, z) for c in Cube for z in Zone)
    + 2 * count(in_box(c) for c in Cube)
    + 2 * (at(past_door) or at(table)) * (1 + door_latched())
    + 0.5 * at(table)
  dead_end: (at(past_door) or at(table)) and any(on_floor(c, z) and not at(z) for c in Cube for z in Zone)
  rewards: {skill: -0.1, failure: -0.3, goal: 20}

suites:
  faults:
    description: A fifth of grasps slip, a draught may shut the door, and cubes are nudged.
    set:
      world.disturbances: {slip: 0.2, draught: 0.3, nudge: 0.3}
  scale:
    description: More cubes than in training.
    trained_on: faults
    set: {world.cubes: 8}
    on_model: {world.cubes: 12}
  new_skill:
    description: After training, a plugin adds load and unload, which each do the work of two skills.
    trained_on: faults
    set: {uses: [sorting, sorting_shortcuts]}
  wrong_model:
    description: A plugin adds toss, declared as a quick to_box. The cube really falls short.
    set: {uses: [sorting, sorting_toss]}
    on_model:
      faults.toss: {chance: 1, reason: fell_short, effects: "not holding(cube) and on_floor(cube, table)"}
  risk:
    description: >-
      A plugin adds grab, a quick pick that often misses, and throw, a quick to_box. The boxes are deep, so a cube
      that is thrown into the wrong one is lost.
    set:
      uses: [sorting, sorting_hasty]
      world.cubes: 6
      world.boxes: deep
      learning.dead_end: >
        any(lost(c) for c in Cube)
        or (at(past_door) or at(table)) and any(on_floor(c, z) and not at(z) for c in Cube for z in Zone)
    # The hand rules above are the best here too: a grab's misses cost more than it saves, and no throw is safe.
    on_model:
      faults.grab: {chance: 0.48, reason: missed}
      faults.throw: {chance: 0.1, reason: lost, effects: "not holding(cube) and lost(cube)"}
  drift:
    description: >-
      Part-way through, at a lift that the seed sets, the finger pads get greasy and quick swings drop cubes. A plugin
      adds load_gently and unload_gently, which are slow and mostly keep hold.
    set:
      uses: [sorting, sorting_gentle]
      world.cubes: 8
      world.disturbances: {grease: 1}
      hand:
        # No fact shows the grease, and to_back fails for good after it. So only the first two cubes, which are
        # always lifted with clean pads, go the quick way. Dropped cubes are gathered once the back is empty.
        - if: not any(at(z) and on_floor(c, z) for c in Cube for z in Zone)
          do: stand_up
        - do: to_box
        - do: to_back
        - if: at(start) and lying() and count(on_back(c) for c in Cube) < 2
          do: pick
        - do: load_gently
        - if: not lying()
          do: unload_gently
        - if: any(at(z) and on_floor(c, z) for c in Cube for z in Zone)
          do: lie_down
        - do: close_door
        - if: at(past_door)
          do: walk_to_table
        - do: walk_through
        - do: open_door
        - if: at(start)
          do: walk_to_door
