<?xml version="1.0"?>
{# The origin is the middle of the base. The walls are lower than a cube, so the fingers can take one out again. #}
{% from "shapes.urdf" import inertial, box, friction %}
{% set wall, height, back = 0.004, 0.018, 0.06 %}
<robot name="box">
  <link name="box">
    {{ friction(0.6) }}
    {{ inertial(0, (0, 0, 0)) }}
    {{ box((depth, width, 0.002), (0, 0, 0.001), "0.96 0.95 0.92") }}
    {{ box((wall, width, height), ((wall - depth) / 2, 0, height / 2), paint, solid=true) }}
    {{ box((wall, width, back), ((depth - wall) / 2, 0, back / 2), paint, solid=true) }}
    {% for side in (1, -1) %}
    {{ box((depth, wall, height), (0, side * (width - wall) / 2, height / 2), paint, solid=true) }}
    {% endfor %}
  </link>
</robot>
