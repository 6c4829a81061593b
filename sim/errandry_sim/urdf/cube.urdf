<?xml version="1.0"?>
{% from "shapes.urdf" import inertial, box, friction %}
<robot name="cube">
  <link name="cube">
    {{ friction(0.8) }}
    {{ inertial(0.03, (side, side, side)) }}
    {{ box((side, side, side), colour=paint, solid=true) }}
  </link>
</robot>
