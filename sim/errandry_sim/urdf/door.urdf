<?xml version="1.0"?>
{# The origin is the foot of the hinge. Shut, the leaf lies along -y; it opens towards +x. The handle is on its -x face. #}
{% from "shapes.urdf" import inertial, box, cylinder, friction %}
{% set thickness, hinge_gap, edge_gap, clearance = 0.03, 0.036, 0.008, 0.05 %}
{% set paint, panel, brass = "0.16 0.55 0.58", "0.22 0.64 0.66", "0.93 0.8 0.45" %}
{% set leaf = (thickness, width - hinge_gap - edge_gap, height - clearance) %}
{% set middle = (0, -hinge_gap - leaf[1] / 2, (height + clearance) / 2) %}
<robot name="door">
  <link name="post">
    {{ inertial(0, (0, 0, 0)) }}
    {{ cylinder(0.02, height, "z", (0, -0.016, height / 2), brass) }}
  </link>

  <joint name="hinge" type="revolute">
    <parent link="post"/>
    <child link="leaf"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="{{ widest }}" effort="0" velocity="10"/>
  </joint>
  <link name="leaf">
    {{ friction(0.3) }}
    {{ inertial(2.5, leaf, middle) }}
    {% for across in (0.27, 0.58) %}
    {{ box((thickness + 0.004, 0.24, height - 0.25), (0, -across, middle[2]), panel) }}
    {% endfor %}
    {{ cylinder(0.028, thickness + 0.012, "x", (0, -spindle, handle_height), brass) }}
    {{ box(leaf, middle, paint, solid=true) }}
  </link>

  <joint name="spindle" type="revolute">
    <parent link="leaf"/>
    <child link="handle"/>
    <origin xyz="-0.06 {{ -spindle }} {{ handle_height }}"/>
    <axis xyz="-1 0 0"/>
    <limit lower="0" upper="0.9" effort="0" velocity="20"/>
  </joint>
  <link name="handle">
    {{ friction(0.2) }}
    {{ inertial(0.15, (0.05, 0.16, 0.05), (0, 0.03, 0)) }}
    {{ cylinder(0.01, 0.05, "x", (0.025, 0, 0), brass) }}
    {{ box((0.02, 0.17, 0.018), (0, 0.075, 0), brass, solid=true) }}
  </link>
</robot>
