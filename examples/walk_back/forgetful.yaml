name: forgetful
description: The robot walks to the door, and is only then told to sort the cube that it left behind.
uses: [sorting, walk_back]
world: {scene: door_lane, cubes: 1}

tree:
  sequence:
    - walk_to_door
    - achieve: all(in_box(c) for c in Cube)
