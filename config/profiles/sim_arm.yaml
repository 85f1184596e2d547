# The simulated arm's vacuum gripper.
robot: arm
actions:
  grip:
    topic: gripper/command
    type: std_msgs/msg/Bool
    request: {data: true}
    until: {topic: gripper/holding, type: std_msgs/msg/Bool, equals: true}
    timeout: 2.0
    simulated: grip
  release:
    topic: gripper/command
    type: std_msgs/msg/Bool
    request: {data: false}
    until: {topic: gripper/holding, type: std_msgs/msg/Bool, equals: false}
    timeout: 2.0
    simulated: release
