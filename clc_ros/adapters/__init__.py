"""What stands between the stack and a real robot, without ROS. Time is an argument."""
