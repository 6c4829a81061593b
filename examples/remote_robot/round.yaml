name: round
description: A cart in another process calls at two stations.
uses: [cart]
world:
  objects: {Station: [depot, lathe, press]}
goal: at(lathe)
limits: {seconds: 20}

tree:
  sequence:
    - roll_to: {station: press}
    - roll_to: {station: lathe}
