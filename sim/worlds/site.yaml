# Three structures to inspect, three pads, and things in between.
name: site
ground: 0.0
unmapped: free
shapes:
  mast: {type: cylinder, center: [-8.0, 6.0, 3.5], radius: 0.4, height: 7.0}
  tank: {type: cylinder, center: [0.5, 9.0, 2.75], radius: 1.0, height: 5.5}
  pylon: {type: box, center: [8.5, 4.5, 3.0], size: [0.9, 0.9, 6.0], yaw: 0.4}
  stack: {type: cylinder, center: [0.2, 0.0, 3.25], radius: 0.6, height: 6.5}
  shed: {type: box, center: [-9.0, -4.0, 1.5], size: [3.0, 4.0, 3.0], yaw: 0.2}
  container: {type: box, center: [8.5, -4.5, 1.3], size: [5.0, 2.4, 2.6], yaw: -0.3}
places:
  mast: {position: [-8.0, 6.0, 0.0], radius: 0.4}
  tank: {position: [0.5, 9.0, 0.0], radius: 1.0}
  pylon: {position: [8.5, 4.5, 0.0], radius: 0.65}
  pad_west: {position: [-2.0, -6.0, 0.0]}
  home: {position: [0.0, -7.0, 0.0]}
  pad_east: {position: [2.0, -6.0, 0.0]}
