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

suites:
  scale:
    description: A long shift among many rooms and mugs, for the model backend.
    set: {world.rooms: 20, world.mugs: 20, world.orders: 100, world.interval: 80, world.due: 400}
