name: courier
uses: [courier]
world:
  objects:
    Place: [p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11]
    Parcel: [x0, x1, x2, x3, x4, x5]
  facts:
    - at(p0)
    - free()
    - road(p0, p1)
    - road(p1, p2)
    - road(p2, p3)
    - road(p4, p5)
    - road(p5, p6)
    - road(p6, p7)
    - road(p8, p9)
    - road(p9, p10)
    - road(p10, p11)
    - road(p0, p4)
    - road(p1, p5)
    - road(p2, p6)
    - road(p3, p7)
    - road(p4, p8)
    - road(p5, p9)
    - road(p6, p10)
    - road(p7, p11)
    - lies(x0, p3)
    - lies(x1, p8)
    - lies(x2, p1)
    - lies(x3, p10)
    - lies(x4, p7)
    - lies(x5, p4)
goal: lies(x0, p9) and lies(x1, p2) and lies(x2, p11) and lies(x3, p0) and lies(x4, p8) and lies(x5, p6)
