<?xml version="1.0"?>
{# A low partition in the plane x = 0, with an opening of the given width at the origin. #}
{% from "shapes.urdf" import inertial, box, friction %}
{% set length, thickness, post = 1.5, 0.06, 0.05 %}
{% set paint, trim = "0.93 0.92 0.89", "0.33 0.38 0.45" %}
<robot name="wall">
  <link name="wall">
    {{ friction(0.2) }}
    {{ inertial(0, (0, 0, 0)) }}
    {{ box((thickness + 0.02, post, height + 0.04), (0, side * (width + post) / 2, height / 2 + 0.02), trim) }}
    {{ box((thickness + 0.01, length, 0.06), (0, side * ((width + length) / 2 + 0.01), 0.03), trim) }}
    {{ box((thickness, length, height), (0, side * ((width + length) / 2 + 0.002), height / 2), paint, solid=true) }}
  </link>
</robot>
