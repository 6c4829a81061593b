# yaml-language-server: $schema=mission.schema.json
name: sorting_tree
description: The sorting job as an explicit tree, with retries and recovery and no selector.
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

tree:
  sequence:
    - lie_down
    # A cube that slips lands on the floor or on the back, so each attempt looks first.
    - for_each:
        cube: Cube
        do:
          retry:
            times: 8
            do:
              fallback:
                - check: on_back(cube)
                - sequence:
                    - fallback: [check: holding(cube), pick: {cube: cube}]
                    - to_back
    - stand_up
    - retry: {times: 2, do: walk_to_door}
    - recover:
        do:
          sequence:
            - fallback:
                - check: door_open() or at(doorway)
                - retry: {times: 3, do: open_door}
            - walk_through
        on:
          door_shut: walk_to_door
          refused: walk_to_door
    - retry:
        times: 3
        do:
          fallback: [check: door_latched(), close_door]
    - retry: {times: 2, do: walk_to_table}
    # Here a cube may also land on the table, or on the floor, where the robot must lie down for it.
    - for_each:
        cube: Cube
        do:
          retry:
            times: 8
            do:
              fallback:
                - check: in_box(cube)
                - sequence:
                    - fallback:
                        - check: holding(cube) or lying() or not on_floor(cube, table)
                        - lie_down
                    - fallback: [check: holding(cube), pick: {cube: cube}]
                    - fallback: [check: not lying(), stand_up]
                    - to_box
