{# An OpenMANIPULATOR-X on the nose of `trunk`, with ROBOTIS's joint offsets and limits. #}
{% from "shapes.urdf" import inertial, box, cylinder %}
{% set servo, bracket, rubber = "0.13 0.14 0.17", "0.86 0.88 0.91", "0.9 0.3 0.16" %}

{% macro servo_joint(name, parent, at, axis, lower, upper) %}
  <joint name="{{ name }}_joint" type="revolute">
    <parent link="{{ parent }}"/>
    <child link="{{ name }}"/>
    <origin xyz="{{ at | join(' ') }}"/>
    <axis xyz="{{ axis }}"/>
    <limit lower="{{ lower }}" upper="{{ upper }}" effort="4.1" velocity="4.8"/>
  </joint>
{% endmacro %}

{{ servo_joint("turret", "trunk", (0.14, 0, 0.072), "0 0 1", -3.1416, 3.1416) }}
<link name="turret">
  {{ inertial(0.098, (0.04, 0.04, 0.07), (0, 0, 0.04)) }}
  {{ cylinder(0.032, 0.018, "z", (0, 0, -0.008), servo) }}
  {{ cylinder(0.024, 0.012, "z", (0, 0, 0.006), bracket) }}
  {{ box((0.029, 0.034, 0.07), (0, 0, 0.035), servo, solid=true) }}
</link>

{{ servo_joint("upper_arm", "turret", (0, 0, 0.0595), "0 1 0", -1.5, 1.5) }}
<link name="upper_arm">
  {{ inertial(0.139, (0.04, 0.04, 0.14), (0.01, 0, 0.1)) }}
  {{ box((0.047, 0.034, 0.029), (0.012, 0, 0.128), servo) }}
  {{ cylinder(0.015, 0.042, "y", colour=bracket) }}
  {{ box((0.02, 0.03, 0.12), (0, 0, 0.06), bracket, solid=true) }}
</link>

{{ servo_joint("forearm", "upper_arm", (0.024, 0, 0.128), "0 1 0", -1.5, 1.4) }}
<link name="forearm">
  {{ inertial(0.133, (0.13, 0.04, 0.03), (0.09, 0, 0)) }}
  {{ box((0.047, 0.034, 0.029), (0.112, 0, 0), servo) }}
  {{ cylinder(0.015, 0.042, "y", colour=bracket) }}
  {{ box((0.124, 0.03, 0.02), (0.062, 0, 0), bracket, solid=true) }}
</link>

{{ servo_joint("hand", "forearm", (0.124, 0, 0), "0 1 0", -1.7, 1.97) }}
<link name="hand">
  {{ inertial(0.1, (0.08, 0.07, 0.04), (0.05, 0, 0)) }}
  {{ cylinder(0.015, 0.042, "y", colour=bracket) }}
  {{ box((0.03, 0.04, 0.022), (0.015, 0, 0), bracket) }}
  {{ box((0.012, 0.094, 0.022), (0.07, 0, 0), bracket, solid=true) }}
  {{ box((0.04, 0.046, 0.034), (0.044, 0, 0), servo, solid=true) }}
</link>

{# A finger's joint position is the distance from the centre line to its pad. The grasp point is at x = 0.126. #}
{% for finger, side in (("left_finger", 1), ("right_finger", -1)) %}
<joint name="{{ finger }}_joint" type="prismatic">
  <parent link="hand"/>
  <child link="{{ finger }}"/>
  <origin xyz="0.126 0 0"/>
  <axis xyz="0 {{ side }} 0"/>
  <limit lower="0.010" upper="0.041" effort="1.4" velocity="0.12"/>
</joint>
<link name="{{ finger }}">
  {{ inertial(0.022, (0.057, 0.02, 0.02), (-0.02, 0.003 * side, 0)) }}
  {{ box((0.016, 0.01, 0.028), (-0.042, 0.0055 * side, 0), servo) }}
  {{ box((0.057, 0.006, 0.026), (-0.0205, 0.003 * side, 0), rubber, solid=true) }}
</link>
{% endfor %}
