{#- Macros for links. A shape is drawn if it has a colour, and collides if it is solid. Metres and kilograms. -#}

{% macro inertial(mass, size, at=(0, 0, 0)) -%}
<inertial>
  <origin xyz="{{ at | join(' ') }}"/>
  <mass value="{{ mass }}"/>
  <inertia ixx="{{ mass * (size[1] ** 2 + size[2] ** 2) / 12 }}" iyy="{{ mass * (size[0] ** 2 + size[2] ** 2) / 12 }}"
           izz="{{ mass * (size[0] ** 2 + size[1] ** 2) / 12 }}" ixy="0" ixz="0" iyz="0"/>
</inertial>
{%- endmacro %}

{% macro shape(geometry, at, rpy, colour, solid) -%}
{% set placed %}<origin xyz="{{ at | join(' ') }}" rpy="{{ rpy | join(' ') }}"/><geometry>{{ geometry }}</geometry>{% endset %}
{% if colour -%}
<visual>{{ placed }}<material name="{{ colour }}"><color rgba="{{ colour }} 1"/></material></visual>
{%- endif %}
{% if solid %}<collision>{{ placed }}</collision>{% endif %}
{%- endmacro %}

{% macro box(size, at=(0, 0, 0), colour=none, solid=false, rpy=(0, 0, 0)) -%}
{{ shape('<box size="%s"/>' % (size | join(' ')), at, rpy, colour, solid) }}
{%- endmacro %}

{% macro cylinder(radius, length, axis, at=(0, 0, 0), colour=none, solid=false) -%}
{% set rpy = {"x": (0, 1.5708, 0), "y": (1.5708, 0, 0), "z": (0, 0, 0)}[axis] %}
{{ shape('<cylinder radius="%s" length="%s"/>' % (radius, length), at, rpy, colour, solid) }}
{%- endmacro %}

{% macro sphere(radius, at=(0, 0, 0), colour=none, solid=false) -%}
{{ shape('<sphere radius="%s"/>' % radius, at, (0, 0, 0), colour, solid) }}
{%- endmacro %}

{% macro friction(coefficient) -%}
<contact><lateral_friction value="{{ coefficient }}"/></contact>
{%- endmacro %}

{# A capsule between two points that have the same y. #}
{% macro capsule(radius, start, end, colour=none, solid=false) -%}
{% set dx, dz = end[0] - start[0], end[2] - start[2] %}
{% set at = (start[0] + dx / 2, start[1], start[2] + dz / 2) %}
{{ shape('<capsule radius="%s" length="%s"/>' % (radius, math.hypot(dx, dz)), at, (0, math.atan2(dx, dz), 0), colour, solid) }}
{%- endmacro %}
