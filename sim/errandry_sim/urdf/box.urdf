<?xml version="1.0"?>
{# The origin is level with the table's top. The walls are lower than a cube, so the fingers can take one out again,
   unless the base is sunk below that. #}
{% from "shapes.urdf" import inertial, box, friction %}
{% set wall, height, back = 0.004, 0.018, 0.06 %}
<robot name="box">
  <link name="box">
    {{ friction(0.6) }}
    {{ inertial(0, (0, 0, 0)) }}
    {{ box((depth, width, 0.002), (0, 0, 0.001 - sunk), "0.96 0.95 0.92") }}
    {{ box((wall, width, height + sunk), ((wall - depth) / 2, 0, (height - sunk) / 2), paint, solid=true) }}
    {{ box((wall, width, back + sunk), ((depth - wall) / 2, 0, (back - sunk) / 2), paint, solid=true) }}
    {% for side in (1, -1) %}
    {{ box((depth, wall, height + sunk), (0, side * (width - wall) / 2, (height - sunk) / 2), paint, solid=true) }}
    {% endfor %}
  </link>
</robot>
