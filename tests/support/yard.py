"""A plugin and a world with doors that a scan shows to be locked. `DOORS` takes what `enter` requires."""

DOORS = """
    class Door(Object): ...

    @belief
    def locked(door: Door): ...

    @belief
    def inside(): ...

    @skill(observes="all(locked(d) for d in Door)")
    def scan(robot): ...

    @skill(requires="{}", effects="inside()")
    def enter(robot, door: Door): ...
"""
YARD = "world: {objects: {Door: [front, back, side]}, facts: [locked(front), locked(side)]}\n"
