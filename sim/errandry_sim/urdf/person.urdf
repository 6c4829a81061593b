<?xml version="1.0"?>
{% from "shapes.urdf" import inertial, cylinder, sphere %}
<robot name="person">
  <link name="person">
    {{ inertial(0, (0, 0, 0)) }}
    {{ cylinder(radius, 1.7, "z", (0, 0, 0.86), solid=true) }}
    {% for side in (1, -1) %}
    {{ cylinder(0.085, 0.85, "z", (0, side * 0.1, 0.425), "0.2 0.25 0.4") }}
    {{ cylinder(0.05, 0.6, "z", (0, side * 0.24, 1.1), "0.85 0.35 0.3") }}
    {% endfor %}
    {{ cylinder(0.19, 0.6, "z", (0, 0, 1.15), "0.85 0.35 0.3") }}
    {{ sphere(0.12, (0, 0, 1.59), "0.78 0.6 0.48") }}
  </link>
</robot>
