<?xml version="1.0"?>
{% from "shapes.urdf" import inertial, box, friction %}
<robot name="ground">
  <link name="ground">
    {{ friction(1.0) }}
    {{ inertial(0, (0, 0, 0)) }}
    <collision><geometry><plane normal="0 0 1"/></geometry></collision>
    {{ box((30, 30, 0.02), (0, 0, -0.011), "0.87 0.84 0.78") }}
  </link>
</robot>
