name: navigate
description: Reach the goal, with replanning and recovery.
uses: [toy_base]
goal: arrived()

tree:
  recover:
    times: 7
    do:
      pipeline:
        - rate:
            hz: 1
            do:
              recover: {times: 2, do: {compute_path: , save: path}, on: {any: {clear_costmap: {which: global}}}}
        - recover: {times: 2, do: {follow_path: {path: path}}, on: {any: {clear_costmap: {which: local}}}}
    on:
      any:
        priority:
          - check: goal_updated()
          - round_robin:
              - sequence: [clear_costmap: {which: local}, clear_costmap: {which: global}]
              - spin: {radians: 1.57}
              - wait: {seconds: 5}
              - back_up: {metres: 0.3}
