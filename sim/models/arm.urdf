<?xml version="1.0"?>
<!-- A six-joint arm with a spherical wrist, 0.82 m of reach and a vacuum gripper. Zero is upright. -->
<robot name="clc_arm">
  <material name="dark"><color rgba="0.2 0.22 0.25 1"/></material>
  <material name="light"><color rgba="0.8 0.82 0.85 1"/></material>
  <material name="orange"><color rgba="0.9 0.45 0.1 1"/></material>
  <link name="base">
    <inertial><origin xyz="0 0 0.05"/><mass value="4"/><inertia ixx="0.016" iyy="0.016" izz="0.016" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.05" rpy="0 0 0"/><geometry><cylinder radius="0.09" length="0.1"/></geometry></collision>
    <visual><origin xyz="0 0 0.05" rpy="0 0 0"/><geometry><cylinder radius="0.09" length="0.1"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="pan_joint" type="revolute">
    <parent link="base"/><child link="turret"/>
    <origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" velocity="2.5" effort="150"/>
  </joint>
  <link name="turret">
    <inertial><origin xyz="0 0 0.07"/><mass value="4"/><inertia ixx="0.016" iyy="0.016" izz="0.016" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.07" rpy="0 0 0"/><geometry><cylinder radius="0.065" length="0.12"/></geometry></collision>
    <visual><origin xyz="0 0 0.07" rpy="0 0 0"/><geometry><cylinder radius="0.065" length="0.12"/></geometry><material name="light"/></visual>
    <collision><origin xyz="0 0 0.15" rpy="1.5708 0 0"/><geometry><cylinder radius="0.065" length="0.15"/></geometry></collision>
    <visual><origin xyz="0 0 0.15" rpy="1.5708 0 0"/><geometry><cylinder radius="0.065" length="0.15"/></geometry><material name="light"/></visual>
  </link>
  <joint name="shoulder_joint" type="revolute">
    <parent link="turret"/><child link="upper_arm"/>
    <origin xyz="0 0 0.15"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" velocity="2.5" effort="150"/>
  </joint>
  <link name="upper_arm">
    <inertial><origin xyz="0 0 0.21"/><mass value="5"/><inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.21" rpy="0 0 0"/><geometry><cylinder radius="0.05" length="0.42"/></geometry></collision>
    <visual><origin xyz="0 0 0.21" rpy="0 0 0"/><geometry><cylinder radius="0.05" length="0.42"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0.42" rpy="1.5708 0 0"/><geometry><cylinder radius="0.055" length="0.12"/></geometry></collision>
    <visual><origin xyz="0 0 0.42" rpy="1.5708 0 0"/><geometry><cylinder radius="0.055" length="0.12"/></geometry><material name="orange"/></visual>
  </link>
  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm"/><child link="elbow"/>
    <origin xyz="0 0 0.42"/><axis xyz="0 1 0"/>
    <limit lower="-2.75" upper="2.75" velocity="2.5" effort="100"/>
  </joint>
  <link name="elbow">
    <inertial><origin xyz="0 0 0.11"/><mass value="2"/><inertia ixx="0.008" iyy="0.008" izz="0.008" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.11" rpy="0 0 0"/><geometry><cylinder radius="0.045" length="0.18"/></geometry></collision>
    <visual><origin xyz="0 0 0.11" rpy="0 0 0"/><geometry><cylinder radius="0.045" length="0.18"/></geometry><material name="light"/></visual>
  </link>
  <joint name="roll_joint" type="revolute">
    <parent link="elbow"/><child link="forearm"/>
    <origin xyz="0 0 0.2"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" velocity="3.2" effort="30"/>
  </joint>
  <link name="forearm">
    <inertial><origin xyz="0 0 0.09"/><mass value="1.5"/><inertia ixx="0.006" iyy="0.006" izz="0.006" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.09" rpy="0 0 0"/><geometry><cylinder radius="0.038" length="0.18"/></geometry></collision>
    <visual><origin xyz="0 0 0.09" rpy="0 0 0"/><geometry><cylinder radius="0.038" length="0.18"/></geometry><material name="orange"/></visual>
  </link>
  <joint name="pitch_joint" type="revolute">
    <parent link="forearm"/><child link="wrist"/>
    <origin xyz="0 0 0.2"/><axis xyz="0 1 0"/>
    <limit lower="-2.1" upper="2.1" velocity="3.2" effort="30"/>
  </joint>
  <link name="wrist">
    <inertial><origin xyz="0 0 0"/><mass value="0.8"/><inertia ixx="0.0032" iyy="0.0032" izz="0.0032" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.038" length="0.085"/></geometry></collision>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.038" length="0.085"/></geometry><material name="light"/></visual>
    <collision><origin xyz="0 0 0.05" rpy="0 0 0"/><geometry><cylinder radius="0.032" length="0.06"/></geometry></collision>
    <visual><origin xyz="0 0 0.05" rpy="0 0 0"/><geometry><cylinder radius="0.032" length="0.06"/></geometry><material name="light"/></visual>
  </link>
  <joint name="spin_joint" type="revolute">
    <parent link="wrist"/><child link="gripper"/>
    <origin xyz="0 0 0.08"/><axis xyz="0 0 1"/>
    <limit lower="-6.2" upper="6.2" velocity="4.0" effort="20"/>
  </joint>
  <link name="gripper">
    <inertial><origin xyz="0 0 0.025"/><mass value="0.5"/><inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.025" rpy="0 0 0"/><geometry><cylinder radius="0.032" length="0.05"/></geometry></collision>
    <visual><origin xyz="0 0 0.025" rpy="0 0 0"/><geometry><cylinder radius="0.032" length="0.05"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.1" rpy="0 0 0"/><geometry><cylinder radius="0.01" length="0.1"/></geometry></collision>
    <visual><origin xyz="0 0 0.1" rpy="0 0 0"/><geometry><cylinder radius="0.01" length="0.1"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.154" rpy="0 0 0"/><geometry><cylinder radius="0.018" length="0.012"/></geometry></collision>
    <visual><origin xyz="0 0 0.154" rpy="0 0 0"/><geometry><cylinder radius="0.018" length="0.012"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="tip_joint" type="fixed">
    <parent link="gripper"/><child link="tip"/>
    <origin xyz="0 0 0.16"/>
  </joint>
  <link name="tip"/>
</robot>
