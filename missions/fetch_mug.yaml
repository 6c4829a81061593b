# yaml-language-server: $schema=mission.schema.json
name: fetch_mug
description: A mobile manipulator finds a mug in a building that it has never seen, and brings it to the lounge.
uses: [fetch]

world:
  scene: building
  mug: kitchen
  disturbances: {elsewhere: 0, moved: 0, blocked: 0, slip: 0, person: 0}

robot:
  navigator: classical

goal: delivered(mug)

limits:
  skills: 30 + 6 * count(Room)
  seconds: 300 + 120 * count(Room)

tree:
  recover:
    do:
      guard:
        while: not lost(mug)
        do:
          achieve: delivered(mug)
    # Somebody has moved the mug, so the rooms already searched are worth another look.
    on: {guard: forget, mug_gone: forget}

selector: planner

script:
  - navigate: {room: kitchen}
  - locate
  - approach
  - grasp
  - lift
  - navigate: {room: lounge}
  - place

hand:
  - do: place
  - do: lift
  - do: grasp
  - do: approach
  - if: not any(in_room(mug, r) for r in Room)
    do: locate
  # Left to itself, navigate goes to the destination, to the mug, or to the nearest room that is not yet searched.
  - if: holding(mug) or any(in_room(mug, r) or not known(in_room(mug, r)) for r in Room)
    do: navigate

learning:
  actions: skills
  features:
    in_usual_room: any(at(r) and usual(mug, r) for r in Room)
    at_destination: any(at(r) and destination(r) for r in Room)
    usual_searched: all(known(in_room(mug, r)) for r in Room if usual(mug, r))
    here_searched: any(at(r) and known(in_room(mug, r)) for r in Room)
    found: any(in_room(mug, r) for r in Room)
    found_here: any(at(r) and in_room(mug, r) for r in Room)
    poised: poised(mug)
    holding: holding(mug)
    lifted: lifted(mug)
  progress: >
    (holding(mug) or any(in_room(mug, r) for r in Room)) + poised(mug) + 2 * holding(mug) + lifted(mug)
    + (holding(mug) and any(at(r) and destination(r) for r in Room))
  dead_end: not holding(mug) and all(known(in_room(mug, r)) and not in_room(mug, r) for r in Room)

suites:
  faults:
    description: The mug is in another room or is moved, a doorway is blocked, the grasp slips, a person walks by.
    set:
      world.disturbances: {elsewhere: 0.4, moved: 0.25, blocked: 0.3, slip: 0.2, person: 0.5}
  small:
    description: The fewest rooms, with the mug often out of the kitchen. Learners train on it for `scale`.
    set: {world.rooms: 4, world.disturbances.elsewhere: 0.6}
  scale:
    description: More rooms than in training, and the mug is not in the kitchen.
    trained_on: small
    set: {world.rooms: 8, world.mug: elsewhere}
    on_model: {world.rooms: 16}
  new_skill:
    description: After training, a plugin adds pick_up, which does the work of three skills.
    trained_on: faults
    set: {uses: [fetch, fetch_shortcuts]}
  wrong_model:
    description: A plugin adds snatch, declared to take the mug from anywhere in its room. It really does nothing.
    set: {uses: [fetch, fetch_snatch]}
    on_model:
      faults.snatch: {chance: 1, reason: out_of_reach}
  search:
    description: The selector picks each room to search. It knows the distances, and not the habits of the mug's owner.
    set:
      uses: [fetch_search]
      world.rooms: 7
      world.distances: true
      world.habits:
        {office: 0.45, workshop: 0.25, library: 0.12, kitchen: 0.08, studio: 0.05, lounge: 0.03, pantry: 0.02}
      hand:
        - do: place
        - do: lift
        - do: grasp
        - do: approach
        - for: {r: Room}
          if: destination(r) if holding(mug) else glimpsed(mug, r) or in_room(mug, r)
          do: {navigate: {room: r}}
        - do: locate
        # The nearest room that is not yet searched.
        - for: {a: Room, b: Room}
          if: >
            at(a) and not known(in_room(mug, b))
            and all(metres(a, b) <= metres(a, c) for c in Room if not known(in_room(mug, c)))
          do: {navigate: {room: b}}
      learning.actions: ground
      # The rooms that are left to search, until the mug is found.
      learning.features:
        kitchen: not (known(in_room(mug, kitchen)) or any(in_room(mug, r) for r in Room))
        lounge: not (known(in_room(mug, lounge)) or any(in_room(mug, r) for r in Room))
        office: not (known(in_room(mug, office)) or any(in_room(mug, r) for r in Room))
        library: not (known(in_room(mug, library)) or any(in_room(mug, r) for r in Room))
        studio: not (known(in_room(mug, studio)) or any(in_room(mug, r) for r in Room))
        workshop: not (known(in_room(mug, workshop)) or any(in_room(mug, r) for r in Room))
        pantry: not (known(in_room(mug, pantry)) or any(in_room(mug, r) for r in Room))
        to_search_here:
          for: {r: Room}
          if: at(r) and not (known(in_room(mug, r)) or any(in_room(mug, x) for x in Room))
        to_return_to: {for: {r: Room}, if: "in_room(mug, r) and not at(r)"}
        found: any(in_room(mug, r) for r in Room)
        poised: poised(mug)
        holding: holding(mug)
        lifted: lifted(mug)
        at_destination: holding(mug) and any(at(r) and destination(r) for r in Room)
