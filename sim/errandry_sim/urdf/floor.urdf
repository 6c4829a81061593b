<?xml version="1.0"?>
{% from "shapes.urdf" import inertial, box, friction %}
<robot name="floor">
  <link name="floor">
    {{ friction(1.0) }}
    {{ inertial(0, (0, 0, 0)) }}
    <collision><geometry><plane normal="0 0 1"/></geometry></collision>
    {{ box((30, 30, 0.02), (3, 0, -0.012), "0.86 0.85 0.82") }}
  </link>
</robot>
