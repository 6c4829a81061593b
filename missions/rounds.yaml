# yaml-language-server: $schema=mission.schema.json
name: rounds
description: A mobile manipulator with a map and a battery takes orders to bring mugs from room to room.
uses: [rounds]

world:
  scene: rounds
  mugs: 6
  orders: 6

tree:
  take_orders:
    idle: {achieve: battery() >= 98}

selector: planner

# Work at a counter must leave enough to drive to the lounge and park: 5 for each mug handled, the way, and 3.
hand:
  - for: {m: Mug, r: Room}
    if: wanted(lies_in(m, r)) and battery() >= 8 + metres(r, lounge)
    do: {place: {mug: m, room: r}}
  - for: {m: Mug}
    if: any(wanted(lies_in(m, r)) for r in Room) and any(at(r) and battery() >= 8 + metres(r, lounge) for r in Room)
    do: {pick: {mug: m}}
  # A mug that has been overtaken is carried along, and put down beside the one that is wanted.
  - for: {m: Mug}
    if: >
      any(wanted(lies_in(m, r)) for r in Room)
      and any(at(r) and lies_in(m, r) and battery() >= 13 + metres(r, lounge) for r in Room)
    do: place
  # Charging while in the lounge saves a trip later.
  - if: battery() < 70
    do: charge
  - for: {b: Room}
    if: >
      any(holding(m) and wanted(lies_in(m, b)) or lies_in(m, b) and any(wanted(lies_in(m, r)) for r in Room)
          for m in Mug)
      and any(at(a) and battery() >= metres(a, b) + 8 + metres(b, lounge) for a in Room)
    do: {drive: {b: b}}
  - for: {b: Room}
    if: >
      any(holding(m) and wanted(lies_in(m, b)) or lies_in(m, b) and any(wanted(lies_in(m, r)) for r in Room)
          for m in Mug)
      and battery() >= metres_to(b) + 8 + metres(b, lounge)
    do: {rejoin: {room: b}}
  - do: charge
  - do: {drive: {b: lounge}}
  - do: {rejoin: {room: lounge}}

learning:
  actions:
    to_work:
      drive: >
        any(holding(m) and wanted(lies_in(m, b)) or lies_in(m, b) and any(wanted(lies_in(m, r)) for r in Room)
            for m in Mug)
      rejoin: >
        any(holding(m) and wanted(lies_in(m, room)) or lies_in(m, room) and any(wanted(lies_in(m, r)) for r in Room)
            for m in Mug)
    to_dock: {drive: has_dock(b), rejoin: has_dock(room)}
    pick: {pick: "any(wanted(lies_in(mug, r)) for r in Room)"}
    deliver: {place: "wanted(lies_in(mug, room))"}
    put_aside: {place: "not any(wanted(lies_in(mug, r)) for r in Room)"}
    charge: {charge: true}
  features:
    # There is the charge to drive to the room that the order needs next, work there, and get back to the dock.
    affords: >
      any(battery() >= 8 + metres(b, lounge) + (sum(metres(a, b) for a in Room if at(a)) if any(at(a) for a in Room)
                                                else metres_to(b))
          for b in Room
          if any(holding(m) and wanted(lies_in(m, b)) or lies_in(m, b) and any(wanted(lies_in(m, r)) for r in Room)
                 for m in Mug))
    carrying: any(holding(m) and wanted(lies_in(m, r)) for m in Mug for r in Room)
    burdened: any(holding(m) and not any(wanted(lies_in(m, r)) for r in Room) for m in Mug)
    at_work: >
      any(holding(m) and wanted(lies_in(m, b)) or lies_in(m, b) and any(wanted(lies_in(m, r)) for r in Room)
          for m in Mug for b in Room if at(b))
    at_dock: at(lounge)
    charge: {value: battery(), step: 25}
  progress: >
    sum(2 * holding(m) + any(at(r) and (lies_in(m, r) or holding(m) and wanted(lies_in(m, r))) for r in Room)
        for m in Mug if any(wanted(lies_in(m, r)) for r in Room))
  dead_end: any(at(r) and battery() < 3 + metres(r, lounge) for r in Room)

suites:
  load:
    description: Six orders at once, with different deadlines and priorities, and a battery that is low.
    set:
      world: {scene: rounds, rooms: 4, interval: 0, due: 150, due_spread: 0.6, battery: 30}
      # The robot is never idle, so learners have only the orders to learn.
      tree: {take_orders: {}}
  scale:
    description: More orders than in training, among the most rooms. On `model`, a long shift among many rooms and mugs.
    trained_on: nominal
    set: {world.rooms: 8, world.orders: 7}
    on_model: {world.rooms: 20, world.mugs: 20, world.orders: 100, world.interval: 80, world.due: 400}
