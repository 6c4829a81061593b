<?xml version="1.0"?>
{% from "shapes.urdf" import inertial, box, friction %}
<robot name="block">
  <link name="block">
    {{ friction(0.7) }}
    {{ inertial(mass, size) }}
    {{ box(size, colour=paint | join(" "), solid=true) }}
  </link>
</robot>
