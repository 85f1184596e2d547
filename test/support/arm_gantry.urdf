<?xml version="1.0"?>
<!-- Every kind of joint and primitive, with axes that are not those of any frame. -->
<robot name="gantry">
  <link name="rail">
    <collision><geometry><box size="1.2 0.1 0.05"/></geometry></collision>
  </link>
  <link name="carriage">
    <collision><origin xyz="0 0 0.15"/><geometry><box size="0.12 0.12 0.24"/></geometry></collision>
  </link>
  <link name="column">
    <collision>
      <origin xyz="0 0 0.15"/><geometry><cylinder radius="0.05" length="0.3"/></geometry>
    </collision>
  </link>
  <link name="boom">
    <collision>
      <origin xyz="0.2 0 0" rpy="0 1.5707963 0"/>
      <geometry><cylinder radius="0.03" length="0.4"/></geometry>
    </collision>
  </link>
  <link name="hand">
    <collision><origin xyz="0.15 0 0"/><geometry><box size="0.3 0.04 0.02"/></geometry></collision>
    <collision><origin xyz="0.3 0 0"/><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
  <link name="tip"/>
  <joint name="slide" type="prismatic">
    <parent link="rail"/><child link="carriage"/><axis xyz="-1 0 0"/>
    <limit lower="-0.5" upper="0.5" velocity="1" effort="1"/>
  </joint>
  <joint name="turn" type="continuous">
    <parent link="carriage"/><child link="column"/><origin xyz="0 0 0.28"/><axis xyz="0 0 1"/>
    <limit velocity="2.5" effort="1"/>
  </joint>
  <joint name="lift" type="revolute">
    <parent link="column"/><child link="boom"/><origin xyz="0 0 0.33" rpy="0.2 0 0.1"/>
    <axis xyz="0 1 0"/><limit lower="-1.4" upper="1.1" velocity="2" effort="1"/>
  </joint>
  <joint name="bend" type="revolute">
    <parent link="boom"/><child link="hand"/><origin xyz="0.42 0 0"/>
    <axis xyz="0 0.96 0.28"/><limit lower="-2.6" upper="2.6" velocity="3" effort="1"/>
  </joint>
  <joint name="to_tip" type="fixed">
    <parent link="hand"/><child link="tip"/><origin xyz="0.3 0 0"/>
  </joint>
</robot>
