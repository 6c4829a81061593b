<?xml version="1.0"?>
{% from "shapes.urdf" import inertial, box, friction %}
<robot name="ground">
  <link name="ground">
    {{ friction(1.0) }}
    {{ inertial(0, (0, 0, 0)) }}
    <collision><geometry><plane normal="0 0 1"/></geometry></collision>
    {# Without a visual of its own, the plane would be drawn. #}
    {{ box((0.01, 0.01, 0.01), (0, 0, -1), "0 0 0") }}
  </link>
</robot>
