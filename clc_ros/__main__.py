from clc_ros.cli import main

main()
