# ArduCopter over MAVLink. The address is for `sim_vehicle.py --out 127.0.0.1:14551`.
robot: drone
link: mavlink
firmware: ardupilot
address: udpin:127.0.0.1:14551  # On a serial port: /dev/ttyAMA0,921600
