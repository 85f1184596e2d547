"""Thin ROS wrappers: the only Python that imports rclpy. This file must not."""
