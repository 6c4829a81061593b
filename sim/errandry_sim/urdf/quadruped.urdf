<?xml version="1.0"?>
{% from "shapes.urdf" import inertial, box, cylinder, sphere, friction %}
{% set shell, dark, steel, glow = "0.98 0.72 0.16", "0.17 0.19 0.23", "0.62 0.66 0.72", "0.45 0.92 1" %}

{% macro motor(name, parent, at, axis, lower, upper) %}
  <joint name="{{ name }}_joint" type="revolute">
    <parent link="{{ parent }}"/>
    <child link="{{ name }}"/>
    <origin xyz="{{ at | join(' ') }}"/>
    <axis xyz="{{ axis }}"/>
    <limit lower="{{ lower }}" upper="{{ upper }}" effort="33" velocity="20"/>
  </joint>
{% endmacro %}

<robot name="quadruped">
  <link name="trunk">
    {{ friction(0.2) }}
    {{ inertial(6.0, (0.36, 0.19, 0.11)) }}
    {{ box((0.36, 0.19, 0.11), solid=true) }}
    {{ box((0.35, 0.17, 0.04), (0, 0, -0.035), dark) }}
    {{ box((0.008, 0.15, 0.045), (0.178, 0, 0.018), dark) }}
    {% for side in (1, -1) %}
    {{ cylinder(0.013, 0.006, "x", (0.182, 0.04 * side, 0.018), glow) }}
    {% endfor %}
    {# The tail, whose ball pushes doors shut. #}
    {{ box((0.22, 0.014, 0.014), (-0.29, 0, 0.02), dark, solid=true) }}
    {{ sphere(0.022, (-0.4, 0, 0.02), shell, solid=true) }}
    {{ box((0.36, 0.19, 0.075), (0, 0, 0.0175), shell) }}
  </link>

  {% for leg, end, side in legs %}
  {{ motor(leg ~ "_hip", "trunk", (0.15 * end, 0.05 * side, 0), "1 0 0", -0.8, 0.8) }}
  <link name="{{ leg }}_hip">
    {{ inertial(0.6, (0.08, 0.08, 0.08)) }}
    {{ cylinder(0.036, 0.04, "y", (0, 0.05 * side, 0), dark) }}
  </link>

  {{ motor(leg ~ "_thigh", leg ~ "_hip", (0, 0.08 * side, 0), "0 1 0", -1.0, 3.0) }}
  <link name="{{ leg }}_thigh">
    {{ friction(0.2) }}
    {{ inertial(0.7, (0.04, 0.03, 0.2), (0, 0, -0.04)) }}
    {{ cylinder(0.018, 0.004, "y", (0, 0.016 * side, 0), steel) }}
    {{ cylinder(0.032, 0.03, "y", colour=shell) }}
    {{ box((0.036, 0.026, 0.2), (0, 0, -0.1), shell, solid=true) }}
  </link>

  {{ motor(leg ~ "_calf", leg ~ "_thigh", (0, 0, -0.2), "0 1 0", -3.0, -0.6) }}
  <link name="{{ leg }}_calf">
    {# Without an anchor, a loaded foot creeps by millimetres a second. #}
    <contact><lateral_friction value="1.0"/><friction_anchor/></contact>
    {{ inertial(0.18, (0.03, 0.03, 0.2), (0, 0, -0.1)) }}
    {{ cylinder(0.021, 0.032, "y", colour=dark) }}
    {{ box((0.016, 0.016, 0.17), (0, 0, -0.085), solid=true) }}
    {{ box((0.016, 0.016, 0.2), (0, 0, -0.1), dark) }}
    {{ sphere(0.02, (0, 0, -0.2), dark, solid=true) }}
  </link>
  {% endfor %}

  {% include "arm.urdf" %}
  {% include "rack.urdf" %}
</robot>
