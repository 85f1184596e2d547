# One decision of the reflex. Vectors are in header.frame_id, the odometry's frame.
std_msgs/Header header
string mode                      # pass, filter, stop or land
string cause                     # the highest-ranked cause; empty when there is none
string causes                    # every active cause, separated by commas
string phase                     # flight, takeoff or landing
geometry_msgs/Vector3 requested  # m/s
geometry_msgs/Vector3 sent       # m/s
float64 speed                    # m/s, measured
float64 clearance                # m from the braking cone to the nearest margin; NaN if unknown
float64 latency                  # s from the loop's wake-up to the published command
