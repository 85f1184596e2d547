name: yard
unmapped: occupied
mapped: {min: [-16, -12, 0], max: [16, 12, 9]}
shapes:
  hall: {type: box, center: [1.0, 0.5, 4.5], size: [3.0, 4.0, 9.0], yaw: 0.1}
  balloon: {type: sphere, center: [-4.0, 7.0, 4.0], radius: 1.5}
places:
  home: {position: [-9.0, 0.0, 0.0]}
