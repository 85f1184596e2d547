# PX4 over MAVLink, with no program in between. The address is that of its simulator.
robot: drone
link: mavlink
firmware: px4
address: udpin:127.0.0.1:14540  # On a serial port: /dev/ttyAMA0,921600
