<?xml version="1.0"?>
{% from "shapes.urdf" import inertial, box, friction %}
<robot name="floor">
  <link name="floor">
    {{ friction(1.0) }}
    {{ inertial(0, (0, 0, 0)) }}
    <collision><geometry><plane normal="0 0 1"/></geometry></collision>
    {{ box((30, 30, 0.02), (3, 0, -0.013), "0.87 0.84 0.78") }}
    {# A runner along the lane, with a stripe every half metre. #}
    {{ box((7.6, 1.3, 0.02), (2.9, 0, -0.0115), "0.7 0.77 0.81") }}
    {% for stripe in range(-1, 14) %}
    {{ box((0.015, 1.3, 0.02), (stripe / 2, 0, -0.01), "0.79 0.84 0.87") }}
    {% endfor %}
  </link>
</robot>
