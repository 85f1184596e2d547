# Spheres that together hold everybody near an arm. None means that nobody is there.
std_msgs/Header header          # when they were seen; the frame is the world's
geometry_msgs/Point[] centres   # m
float64[] radii                 # m, one for each centre
