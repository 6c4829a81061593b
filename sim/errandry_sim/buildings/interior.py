"""A building's floor and blocks as bodies."""

from errandry.scene import Area
from errandry_sim.buildings.building import Block, Building
from errandry_sim.bullet.client import Client

Colour = tuple[float, float, float]

CUTAWAY = 0.85
"""Walls are drawn only this high, so that a picture can look over them. They collide at their full height."""
_PAINT: dict[str, Colour] = {"wall": (0.93, 0.92, 0.9), "furniture": (0.42, 0.55, 0.62), "surface": (0.8, 0.6, 0.38)}
_CARPETS: tuple[Colour, ...] = ((0.93, 0.86, 0.66), (0.72, 0.82, 0.72), (0.74, 0.8, 0.88), (0.86, 0.76, 0.76))
_CORRIDOR: Colour = (0.8, 0.79, 0.77)
_MARGIN = 8.0


def add_box(
    client: Client, area: Area, bottom: float, top: float, colour: Colour, drawn_top: float | None = None
) -> int:
    """Add a box that nothing can move. One below the floor is only drawn."""
    half = ((area.x_max - area.x_min) / 2, (area.y_max - area.y_min) / 2)
    middle = (area.x_min + half[0], area.y_min + half[1], (bottom + top) / 2)
    drawn = (top if drawn_top is None else drawn_top) - bottom
    visual = client.createVisualShape(
        client.GEOM_BOX,
        halfExtents=(*half, drawn / 2),
        rgbaColor=(*colour, 1),
        visualFramePosition=(0, 0, (drawn - top + bottom) / 2),
    )
    solid = client.createCollisionShape(client.GEOM_BOX, halfExtents=(*half, (top - bottom) / 2)) if top > 0 else -1
    body: int = client.createMultiBody(0, solid, visual, middle, useMaximalCoordinates=True)
    return body


def add_block(client: Client, block: Block) -> int:
    """Add a wall, a piece of furniture or a surface."""
    drawn = min(block.height, CUTAWAY) if block.kind == "wall" else block.height
    return add_box(client, block.area, 0, block.height, _PAINT[block.kind], drawn)


def add_building(client: Client, building: Building) -> None:
    """Add the ground, a carpet for each room, and the blocks."""
    client.load("ground.urdf", fixed=True, rigid=True)
    x_min, y_min, x_max, y_max = zip(*(block.area for block in building.blocks), strict=True)
    outline = Area(min(x_min) - _MARGIN, min(y_min) - _MARGIN, max(x_max) + _MARGIN, max(y_max) + _MARGIN)
    add_box(client, outline, -0.03, -0.004, _CORRIDOR)
    for number, area in enumerate(building.rooms.values()):
        add_box(client, area, -0.02, -0.001, _CARPETS[number % len(_CARPETS)])
    for block in building.blocks:
        add_block(client, block)
