name: turner
uses: [turner]
world: {scene: described, robot: {urdf: pusher.urdf, at: [0, 0, 0.3], fixed: true}}
tree:
  sequence:
    - turn
    - fallback:
        - timeout: {seconds: 0.1, do: turn}
        - turn: {then: die}
    - turn
