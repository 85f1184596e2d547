# The joint trajectory controller's topic. Nothing else may use that topic, or its action.
robot: arm
output: trajectory
topics:
  joint_trajectory: joint_trajectory_controller/joint_trajectory
