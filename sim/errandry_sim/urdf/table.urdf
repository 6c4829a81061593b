<?xml version="1.0"?>
{# A low cabinet, closed down to the floor so that no cube can roll under it. The origin is the middle of its top. #}
{% from "shapes.urdf" import inertial, box, cylinder, friction %}
{% set top, wood, front, plinth = "0.85 0.68 0.46", "0.55 0.38 0.24", "0.64 0.46 0.3", "0.2 0.2 0.23" %}
<robot name="table">
  <link name="table">
    {{ friction(0.8) }}
    {{ inertial(0, (0, 0, 0)) }}
    {% if sunk %}
    {# A well for the bins, open at the back, between a strip along the front and a block at each end. #}
    {% set strip, end = depth - well[0], (width - well[1]) / 2 %}
    {{ box((depth, width, height - sunk), (0, 0, -(height + sunk) / 2), wood, solid=true) }}
    {{ box((strip, well[1], sunk), ((strip - depth) / 2, 0, -sunk / 2), top, solid=true) }}
    {% for side in (1, -1) %}
    {{ box((depth, end, sunk), (0, side * (width - end) / 2, -sunk / 2), top, solid=true) }}
    {% endfor %}
    {% else %}
    {{ box((depth, width, height), (0, 0, -height / 2), solid=true) }}
    {{ box((depth - 0.004, width - 0.004, 0.025), (0, 0, 0.0125 - height), plinth) }}
    {{ box((depth - 0.01, width - 0.01, height - 0.01), (0, 0, -height / 2), wood) }}
    {% for side in (1, -1) %}
    {{ box((depth - 0.004, width / 2 - 0.03, height - 0.07), (0, side * (width / 4 - 0.005), 0.003 - height / 2), front) }}
    {{ cylinder(0.008, depth + 0.002, "x", (0, side * 0.035, -0.09), plinth) }}
    {% endfor %}
    {{ box((depth, width, 0.018), (0, 0, -0.009), top) }}
    {% endif %}
  </link>
</robot>
