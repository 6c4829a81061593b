{# A tray of shallow pockets on the back of `trunk`. Its ridges are lower than the fingertips ever go. #}
{% from "shapes.urdf" import inertial, box, friction %}
{% set rows, columns, row, column = 5, 3, 0.054, 0.064 %}
{% set length, width, mat, ridge, rim = rows * row, columns * column, 0.004, 0.006, 0.011 %}
{% set felt, frame = "0.24 0.27 0.32", "0.86 0.88 0.91" %}

<joint name="rack_joint" type="fixed">
  <parent link="trunk"/>
  <child link="rack"/>
  <origin xyz="-0.042 0 0.059"/>
</joint>
<link name="rack">
  {{ friction(1.0) }}
  {{ inertial(0.15, (length, width, 0.02)) }}
  {% for line in range(rows + 1) %}
  {% set height = rim if line in (0, rows) else ridge %}
  {{ box((0.004, width, height + mat), (line * row - length / 2, 0, (height - mat) / 2), frame, solid=true) }}
  {% endfor %}
  {% for line in range(columns + 1) %}
  {% set height = rim if line in (0, columns) else ridge %}
  {{ box((length + 0.004, 0.004, height + mat), (0, line * column - width / 2, (height - mat) / 2), frame, solid=true) }}
  {% endfor %}
  {{ box((length, width, mat), (0, 0, -mat / 2), felt, solid=true) }}
</link>
