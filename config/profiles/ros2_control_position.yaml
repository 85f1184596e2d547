# A forward position controller, whose `joints` must be in the order of the envelope's arm.joints.
# It holds the last position when the reflex is gone, so this is the safest output.
robot: arm
output: position
topics:
  commands: forward_position_controller/commands
