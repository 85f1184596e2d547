# One decision of the reflex. Vectors are in header.frame_id: the odometry's, or an arm's world.
std_msgs/Header header
string mode                      # pass, filter, stop or land
string cause                     # the highest-ranked cause; empty when there is none
string causes                    # every active cause, separated by commas
string latched                   # those of them that need a reset
string failed_sources            # the sensors that are stale or blind, separated by commas
string phase                     # flight, takeoff or landing; for an arm, its tool state's name
geometry_msgs/Vector3 requested  # m/s; zero for an arm
geometry_msgs/Vector3 sent       # m/s; zero for an arm
float64 speed                    # measured: m/s, or the norm of an arm's joint velocities
float64 obstacle_clearance       # m from the robot's stop to an obstacle's margin; NaN if unknown
float64 fence_clearance          # the same to the fence or workspace, and the keep-out zones
float64 latency                  # s from the loop's wake-up to the published command
float64[] joint_requested        # rad/s or m/s, in the order of arm.joints; empty for a drone
float64[] joint_sent             # the same
