# ArduCopter's own DDS topics, in a version that has /ap/status and /ap/experimental/takeoff.
robot: drone
link: ardupilot_dds
firmware: ardupilot
frames: {world: map}  # It ignores a command in any other frame but base_link, where it mirrors y.
topics:
  battery: /ap/battery
  robot/pose: /ap/pose/filtered
  robot/twist: /ap/twist/filtered
  robot/cmd_vel: /ap/cmd_vel
  robot/geopose: /ap/geopose/filtered
  robot/fix: /ap/navsat
  robot/state: /ap/status
  robot/set_mode: /ap/mode_switch
  robot/arm: /ap/arm_motors
  robot/takeoff: /ap/experimental/takeoff
