<?xml version="1.0"?>
{# A round base, whose origin is on the floor, and an arm with the Franka Panda's joint offsets and limits. #}
{% from "shapes.urdf" import inertial, shape, box, capsule, cylinder, sphere, friction %}
{% set shell, dark, accent, rubber = "0.95 0.95 0.96", "0.16 0.17 0.21", "0.13 0.55 0.75", "0.9 0.3 0.16" %}
{% set quarter = math.pi / 2 %}

{% macro arm_joint(number, at, roll, lower, upper) %}
  <joint name="link{{ number }}_joint" type="revolute">
    <parent link="{{ 'link%d' % (number - 1) if number > 1 else 'base' }}"/>
    <child link="link{{ number }}"/>
    <origin xyz="{{ at | join(' ') }}" rpy="{{ roll * quarter }} 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="{{ lower }}" upper="{{ upper }}" effort="{{ 87 if number < 5 else 12 }}"
           velocity="{{ 2.175 if number < 5 else 2.61 }}"/>
  </joint>
{% endmacro %}

{% macro hinge(radius, length) %}
  {{ cylinder(radius, length, "z", colour=shell) }}
  {{ cylinder(0.8 * radius, length + 0.008, "z", colour=accent) }}
  {{ cylinder(0.6 * radius, length + 0.014, "z", colour=dark) }}
{% endmacro %}

{# The renderer draws a cylinder with ten sides, so a wide one is drawn three times over. #}
{% macro drum(radius, length, height, colour) %}
  {% for turn in range(3) %}
  {{ shape('<cylinder radius="%s" length="%s"/>' % (radius, length), (0, 0, height), (0, 0, turn * math.pi / 15), colour, false) }}
  {% endfor %}
{% endmacro %}

<robot name="manipulator">
  {# The casters are balls that slide freely. The battery lies low. #}
  <link name="base">
    {{ friction(0) }}
    {{ inertial(100, (0.42, 0.42, 0.3), (0, 0, 0.13)) }}
    {% for x in (0.19, -0.19) %}{% for y in (0.09, -0.09) %}
    {{ sphere(0.03, (x, y, 0.03), dark, solid=true) }}
    {% endfor %}{% endfor %}
    {{ cylinder(0.25, 0.26, "z", (0, 0, 0.18), solid=true) }}
    {{ drum(0.25, 0.06, 0.08, dark) }}
    {{ drum(0.24, 0.12, 0.17, shell) }}
    {{ drum(0.249, 0.018, 0.2, accent) }}
    {{ drum(0.215, 0.04, 0.25, dark) }}
    {{ drum(0.24, 0.04, 0.29, shell) }}
    {{ drum(0.2, 0.006, 0.312, dark) }}
    {{ cylinder(0.11, 0.11, "z", (0, 0, 0.365), shell) }}
    {{ cylinder(0.095, 0.02, "z", (0, 0, 0.43), accent) }}
    {{ cylinder(0.072, 0.13, "z", (0, 0, 0.5), shell) }}
    {{ cylinder(0.066, 0.02, "z", (0, 0, 0.57), dark) }}
    {# The detector's mast stands forward and to the right, so that the stowed arm is out of its view. #}
    {{ capsule(0.012, (0.1, -0.195, 0.3), (0.1, -0.195, 1.24), dark, solid=true) }}
    {{ box((0.04, 0.06, 0.04), (0.105, -0.185, 1.25), shell) }}
    {{ cylinder(0.014, 0.01, "x", (0.126, -0.185, 1.25), accent) }}
  </link>

  {# Each tyre is squashed by `sag`, so that it bears a steady share of the weight beside the casters. #}
  {% for wheel, side in (("left_wheel", 1), ("right_wheel", -1)) %}
  <joint name="{{ wheel }}_joint" type="continuous">
    <parent link="base"/>
    <child link="{{ wheel }}"/>
    <origin xyz="0 {{ side * track / 2 }} {{ wheel_radius - sag }}"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="{{ wheel }}">
    {{ inertial(2, (0.14, 0.14, 0.14)) }}
    {{ sphere(wheel_radius, solid=true) }}
    {{ cylinder(wheel_radius, 0.05, "y", (0, side * 0.03, 0), dark) }}
  </link>
  {% endfor %}

  {{ arm_joint(1, (0, 0, 0.753), 0, -2.8973, 2.8973) }}
  <link name="link1">
    {{ inertial(3, (0.13, 0.13, 0.2), (0, 0, -0.07)) }}
    {{ cylinder(0.062, 0.18, "z", (0, 0, -0.09), shell) }}
  </link>

  {{ arm_joint(2, (0, 0, 0), -1, -1.7628, 1.7628) }}
  <link name="link2">
    {{ inertial(2.5, (0.12, 0.2, 0.12), (0, -0.06, 0)) }}
    {{ hinge(0.066, 0.15) }}
    {{ cylinder(0.05, 0.12, "y", (0, -0.06, 0), shell) }}
    {{ cylinder(0.052, 0.014, "y", (0, -0.12, 0), dark) }}
  </link>

  {{ arm_joint(3, (0, -0.316, 0), 1, -2.8973, 2.8973) }}
  <link name="link3">
    {{ inertial(2.2, (0.12, 0.12, 0.2), (0.04, 0, -0.06)) }}
    {{ capsule(0.048, (0, 0, -0.17), (0.0825, 0, 0), shell, solid=true) }}
  </link>

  {{ arm_joint(4, (0.0825, 0, 0), 1, -3.0718, -0.0698) }}
  <link name="link4">
    {{ inertial(2.2, (0.12, 0.2, 0.12), (-0.04, 0.06, 0)) }}
    {{ hinge(0.058, 0.13) }}
  </link>

  {{ arm_joint(5, (-0.0825, 0.384, 0), -1, -2.8973, 2.8973) }}
  <link name="link5">
    {{ inertial(2, (0.1, 0.1, 0.3), (0, 0, -0.12)) }}
    {{ capsule(0.044, (0, 0, -0.25), (0.0825, 0, -0.384), shell) }}
    {{ cylinder(0.047, 0.014, "z", (0, 0, -0.235), dark) }}
    {{ capsule(0.04, (0, 0, -0.24), (0, 0, -0.02), shell, solid=true) }}
  </link>

  {{ arm_joint(6, (0, 0, 0), 1, -0.0175, 3.7525) }}
  <link name="link6">
    {{ inertial(1.2, (0.15, 0.1, 0.1), (0.05, 0, 0)) }}
    {{ hinge(0.048, 0.1) }}
    {{ box((0.088, 0.06, 0.07), (0.044, 0, 0), shell) }}
    {{ cylinder(0.044, 0.11, "y", (0.088, -0.015, 0), shell) }}
  </link>

  {# The last link carries the hand. The grasp point is at z = 0.21, and the fingers slide along y. #}
  {{ arm_joint(7, (0.088, 0, 0), 1, -2.8973, 2.8973) }}
  <link name="link7">
    {{ inertial(1, (0.08, 0.15, 0.1), (0, 0, 0.11)) }}
    {{ cylinder(0.04, 0.04, "z", (0, 0, 0.085), accent) }}
    {{ box((0.054, 0.15, 0.044), (0, 0, 0.122), shell, solid=true) }}
    {{ box((0.04, 0.156, 0.012), (0, 0, 0.142), dark) }}
  </link>

  {# A finger's joint position is the distance from the centre line to its pad. #}
  {% for finger, side in (("left_finger", 1), ("right_finger", -1)) %}
  <joint name="{{ finger }}_joint" type="prismatic">
    <parent link="link7"/>
    <child link="{{ finger }}"/>
    <origin xyz="0 0 0.21"/>
    <axis xyz="0 {{ side }} 0"/>
    <limit lower="0.002" upper="0.065" effort="8" velocity="0.2"/>
  </joint>
  <link name="{{ finger }}">
    {{ inertial(0.1, (0.04, 0.04, 0.08), (0, 0.005 * side, -0.02)) }}
    {{ box((0.044, 0.01, 0.08), (0, 0.005 * side, -0.022), solid=true) }}
    {{ box((0.034, 0.009, 0.076), (0, 0.0075 * side, -0.024), dark) }}
    {{ box((0.044, 0.006, 0.044), (0, 0.003 * side, -0.004), rubber) }}
  </link>
  {% endfor %}
</robot>
