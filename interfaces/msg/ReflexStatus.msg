# One decision of the reflex. Vectors are in header.frame_id, the odometry's frame.
std_msgs/Header header
string mode                      # pass, filter, stop or land
string cause                     # the highest-ranked cause; empty when there is none
string causes                    # every active cause, separated by commas
string latched                   # those of them that need a reset
string failed_sources            # the sensors that are stale or blind, separated by commas
string phase                     # flight, takeoff or landing
geometry_msgs/Vector3 requested  # m/s
geometry_msgs/Vector3 sent       # m/s
float64 speed                    # m/s, measured
float64 obstacle_clearance       # m from the braking cone to a point's margin; NaN if unknown
float64 fence_clearance          # the same to the fence and the keep-out zones
float64 latency                  # s from the loop's wake-up to the published command
