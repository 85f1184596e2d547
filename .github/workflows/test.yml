name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Install Mesa, which renders Gazebo's lidar
        run: sudo apt-get update && sudo apt-get install -y libegl-mesa0 libgl1-mesa-dri
      - run: ./run test
