<?xml version="1.0"?>
<!-- A turret on a post, with a paddle that slides out. -->
<robot name="pusher">
  <material name="dark"><color rgba="0.25 0.28 0.33 1"/></material>
  <material name="orange"><color rgba="0.95 0.55 0.15 1"/></material>

  <link name="post">
    <inertial><mass value="2"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.05" length="0.08"/></geometry><material name="dark"/></visual>
  </link>

  <joint name="swing" type="revolute">
    <parent link="post"/><child link="turret"/>
    <origin xyz="0 0 0.11"/><axis xyz="0 0 1"/>
    <limit lower="-3.14" upper="3.14" effort="10" velocity="2"/>
  </joint>
  <link name="turret">
    <inertial><mass value="0.5"/><inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><box size="0.14 0.08 0.06"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="reach" type="prismatic">
    <parent link="turret"/><child link="paddle"/>
    <origin xyz="0.1 0 0"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.32" effort="20" velocity="0.4"/>
  </joint>
  <link name="paddle">
    <inertial><mass value="0.2"/><inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.2 0 0"/><geometry><box size="0.4 0.02 0.02"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 -0.045"/><geometry><box size="0.015 0.1 0.12"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 -0.045"/><geometry><box size="0.015 0.1 0.12"/></geometry></collision>
  </link>
</robot>
