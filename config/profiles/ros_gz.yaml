# Gazebo's multicopter controller behind ros_gz_bridge, with config/ros_gz_bridge.yaml.
# It takes a velocity in the body frame, and keeps the last one for ever.
robot: drone
link: topics
output: twist
frames: {command: body}
topics:
  points: gz/points
  robot/odom: gz/odometry
  robot/cmd_vel: gz/cmd_vel
