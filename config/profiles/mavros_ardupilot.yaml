# ArduCopter behind MAVROS 2, whose setpoint_velocity.mav_frame must stay LOCAL_NED.
robot: drone
link: mavros
firmware: ardupilot
frames: {world: map}
topics:
  battery: /mavros/battery
  robot/odom: /mavros/local_position/odom
  robot/cmd_vel: /mavros/setpoint_velocity/cmd_vel
  robot/fix: /mavros/global_position/global
  robot/state: /mavros/state
  robot/extended_state: /mavros/extended_state
  robot/set_mode: /mavros/set_mode
  robot/arm: /mavros/cmd/arming
  robot/takeoff: /mavros/cmd/takeoff
  robot/set_message_interval: /mavros/set_message_interval
