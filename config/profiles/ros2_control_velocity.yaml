# A forward velocity controller, whose `joints` must be in the order of the envelope's arm.joints.
# It keeps the last velocity for ever, so a watchdog stops it when the reflex is gone.
robot: arm
output: velocity
watchdog: 0.1  # s
topics:
  commands: forward_velocity_controller/commands
