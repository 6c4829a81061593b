<?xml version="1.0"?>
{# A mug of coffee. The origin is its middle, and the handle points along +x. #}
{% from "shapes.urdf" import inertial, box, capsule, cylinder, friction %}
{% set glaze, rim, coffee = "0.88 0.2 0.16", "0.98 0.96 0.92", "0.3 0.17 0.1" %}
<robot name="mug">
  <link name="mug">
    {{ friction(0.6) }}
    {{ inertial(0.3, (0.08, 0.08, height)) }}
    {{ cylinder(0.04, height, "z", colour=glaze, solid=true) }}
    {{ cylinder(0.0385, 0.002, "z", (0, 0, height / 2), rim) }}
    {{ cylinder(0.034, 0.003, "z", (0, 0, height / 2), coffee) }}
    {{ box((0.032, 0.012, 0.06), (0.054, 0, 0), solid=true) }}
    {% set bend = ((0.04, 0, 0.026), (0.058, 0, 0.024), (0.065, 0, 0.008), (0.06, 0, -0.014), (0.04, 0, -0.026)) %}
    {% for point in bend[1:] %}
    {{ capsule(0.0055, bend[loop.index0], point, glaze) }}
    {% endfor %}
  </link>
</robot>
