name: hospital
description: Sixty deliveries in a shift of eight hours.
uses: [hospital]

world:
  objects:
    Lobby: [lobby0, lobby1, lobby2]
    Place: [dock, stores, kitchen, laundry, pharmacy, emergency, mortuary, reception,
            lab, blood_bank, radiology, theatre, icu, recovery, sterile_store,
            ward_a, ward_b, ward_c, ward_d, maternity, children, oncology]
  facts: [at(dock)]

selector: planner
tree: take_orders

# First come, first served, for --selector hand. It tops up below 25%, which is enough for any order and the way back.
hand:
  - {if: battery() < 75, do: charge}
  - for: {p: Parcel, x: Place}
    if: wanted(lies_in(p, x))
    do: {hand_over: {parcel: p, place: x}}
  - for: {p: Parcel}
    if: any(wanted(lies_in(p, x)) for x in Place) and battery() >= 25
    do: {load: {parcel: p}}
  - for: {x: Place}
    if: >-
      any(carrying(p) and wanted(lies_in(p, x)) for p in Parcel)
      or (x == dock if battery() < 25 else any(lies_in(p, x) for p in Parcel for y in Place if wanted(lies_in(p, y))))
      and not any(carrying(p) for p in Parcel for y in Place if wanted(lies_in(p, y)))
    do: {drive: {b: x}}
  - for: {l: Lobby}
    if: >-
      any(floor(x) == floor(l) and (
        any(carrying(p) and wanted(lies_in(p, x)) for p in Parcel)
        or (x == dock if battery() < 25 else any(lies_in(p, x) for p in Parcel for y in Place if wanted(lies_in(p, y))))
        and not any(carrying(p) for p in Parcel for y in Place if wanted(lies_in(p, y)))) for x in Place)
    do: {ride_lift: {b: l}}
  - for: {l: Lobby}
    do: {drive: {b: l}}

orders:
  - {at: 69, objects: {Parcel: [p1]}, facts: ["lies_in(p1, laundry)"], goal: "lies_in(p1, emergency)", deadline: 3009}
  - {at: 301, objects: {Parcel: [p2]}, facts: ["lies_in(p2, blood_bank)"], goal: "lies_in(p2, radiology)", deadline: 3121}
  - {at: 731, objects: {Parcel: [p3]}, facts: ["lies_in(p3, laundry)"], goal: "lies_in(p3, radiology)", deadline: 3251}
  - {at: 833, objects: {Parcel: [p4]}, facts: ["lies_in(p4, lab)"], goal: "lies_in(p4, ward_b)", deadline: 2393}
  - {at: 928, objects: {Parcel: [p5]}, facts: ["lies_in(p5, laundry)"], goal: "lies_in(p5, recovery)", deadline: 3748}
  - {at: 951, objects: {Parcel: [p6]}, facts: ["lies_in(p6, lab)"], goal: "lies_in(p6, ward_b)", deadline: 1851, priority: 1}
  - {at: 1002, objects: {Parcel: [p7]}, facts: ["lies_in(p7, oncology)"], goal: "lies_in(p7, kitchen)", deadline: 2502}
  - {at: 2067, objects: {Parcel: [p8]}, facts: ["lies_in(p8, ward_d)"], goal: "lies_in(p8, laundry)", deadline: 4647}
  - {at: 3075, objects: {Parcel: [p9]}, facts: ["lies_in(p9, laundry)"], goal: "lies_in(p9, radiology)", deadline: 5715}
  - {at: 3349, objects: {Parcel: [p10]}, facts: ["lies_in(p10, ward_d)"], goal: "lies_in(p10, kitchen)", deadline: 5929}
  - {at: 3863, objects: {Parcel: [p11]}, facts: ["lies_in(p11, stores)"], goal: "lies_in(p11, ward_c)", deadline: 6203}
  - {at: 4402, objects: {Parcel: [p12]}, facts: ["lies_in(p12, lab)"], goal: "lies_in(p12, maternity)", deadline: 6562}
  - {at: 6879, objects: {Parcel: [p13]}, facts: ["lies_in(p13, emergency)"], goal: "lies_in(p13, kitchen)", deadline: 9699}
  - {at: 7097, objects: {Parcel: [p14]}, facts: ["lies_in(p14, lab)"], goal: "lies_in(p14, icu)", deadline: 9917}
  - {at: 7169, objects: {Parcel: [p15]}, facts: ["lies_in(p15, lab)"], goal: "lies_in(p15, ward_a)", deadline: 9389}
  - {at: 7264, objects: {Parcel: [p16]}, facts: ["lies_in(p16, lab)"], goal: "lies_in(p16, oncology)", deadline: 10024}
  - {at: 7496, objects: {Parcel: [p17]}, facts: ["lies_in(p17, ward_d)"], goal: "lies_in(p17, blood_bank)", deadline: 9716}
  - {at: 7565, objects: {Parcel: [p18]}, facts: ["lies_in(p18, ward_b)"], goal: "lies_in(p18, kitchen)", deadline: 9425}
  - {at: 7637, objects: {Parcel: [p19]}, facts: ["lies_in(p19, lab)"], goal: "lies_in(p19, ward_d)", deadline: 9737}
  - {at: 8358, objects: {Parcel: [p20]}, facts: ["lies_in(p20, sterile_store)"], goal: "lies_in(p20, ward_a)", deadline: 9258, priority: 1}
  - {at: 8727, objects: {Parcel: [p21]}, facts: ["lies_in(p21, maternity)"], goal: "lies_in(p21, lab)", deadline: 11067}
  - {at: 10401, objects: {Parcel: [p22]}, facts: ["lies_in(p22, stores)"], goal: "lies_in(p22, icu)", deadline: 11901}
  - {at: 11327, objects: {Parcel: [p23]}, facts: ["lies_in(p23, radiology)"], goal: "lies_in(p23, sterile_store)", deadline: 14087}
  - {at: 12439, objects: {Parcel: [p24]}, facts: ["lies_in(p24, emergency)"], goal: "lies_in(p24, laundry)", deadline: 13759}
  - {at: 12491, objects: {Parcel: [p25]}, facts: ["lies_in(p25, sterile_store)"], goal: "lies_in(p25, emergency)", deadline: 14171}
  - {at: 12773, objects: {Parcel: [p26]}, facts: ["lies_in(p26, kitchen)"], goal: "lies_in(p26, recovery)", deadline: 14633}
  - {at: 13831, objects: {Parcel: [p27]}, facts: ["lies_in(p27, laundry)"], goal: "lies_in(p27, radiology)", deadline: 16831}
  - {at: 14180, objects: {Parcel: [p28]}, facts: ["lies_in(p28, kitchen)"], goal: "lies_in(p28, children)", deadline: 16220}
  - {at: 14348, objects: {Parcel: [p29]}, facts: ["lies_in(p29, blood_bank)"], goal: "lies_in(p29, ward_a)", deadline: 16088}
  - {at: 14594, objects: {Parcel: [p30]}, facts: ["lies_in(p30, pharmacy)"], goal: "lies_in(p30, ward_a)", deadline: 15974}
  - {at: 14728, objects: {Parcel: [p31]}, facts: ["lies_in(p31, laundry)"], goal: "lies_in(p31, oncology)", deadline: 17068}
  - {at: 15060, objects: {Parcel: [p32]}, facts: ["lies_in(p32, pharmacy)"], goal: "lies_in(p32, emergency)", deadline: 16320}
  - {at: 15474, objects: {Parcel: [p33]}, facts: ["lies_in(p33, blood_bank)"], goal: "lies_in(p33, theatre)", deadline: 17454}
  - {at: 15986, objects: {Parcel: [p34]}, facts: ["lies_in(p34, icu)"], goal: "lies_in(p34, lab)", deadline: 18506}
  - {at: 16234, objects: {Parcel: [p35]}, facts: ["lies_in(p35, lab)"], goal: "lies_in(p35, ward_c)", deadline: 18154}
  - {at: 16246, objects: {Parcel: [p36]}, facts: ["lies_in(p36, maternity)"], goal: "lies_in(p36, blood_bank)", deadline: 18226}
  - {at: 17289, objects: {Parcel: [p37]}, facts: ["lies_in(p37, stores)"], goal: "lies_in(p37, oncology)", deadline: 20169}
  - {at: 17741, objects: {Parcel: [p38]}, facts: ["lies_in(p38, stores)"], goal: "lies_in(p38, recovery)", deadline: 18641, priority: 1}
  - {at: 18116, objects: {Parcel: [p39]}, facts: ["lies_in(p39, laundry)"], goal: "lies_in(p39, oncology)", deadline: 19556}
  - {at: 18651, objects: {Parcel: [p40]}, facts: ["lies_in(p40, ward_d)"], goal: "lies_in(p40, stores)", deadline: 19551, priority: 1}
  - {at: 19370, objects: {Parcel: [p41]}, facts: ["lies_in(p41, icu)"], goal: "lies_in(p41, sterile_store)", deadline: 20870}
  - {at: 19904, objects: {Parcel: [p42]}, facts: ["lies_in(p42, sterile_store)"], goal: "lies_in(p42, oncology)", deadline: 20804, priority: 1}
  - {at: 21284, objects: {Parcel: [p43]}, facts: ["lies_in(p43, kitchen)"], goal: "lies_in(p43, ward_a)", deadline: 24164}
  - {at: 21351, objects: {Parcel: [p44]}, facts: ["lies_in(p44, pharmacy)"], goal: "lies_in(p44, maternity)", deadline: 23811}
  - {at: 22178, objects: {Parcel: [p45]}, facts: ["lies_in(p45, pharmacy)"], goal: "lies_in(p45, recovery)", deadline: 23078, priority: 1}
  - {at: 22494, objects: {Parcel: [p46]}, facts: ["lies_in(p46, ward_b)"], goal: "lies_in(p46, lab)", deadline: 23394, priority: 1}
  - {at: 22801, objects: {Parcel: [p47]}, facts: ["lies_in(p47, ward_a)"], goal: "lies_in(p47, kitchen)", deadline: 24241}
  - {at: 23643, objects: {Parcel: [p48]}, facts: ["lies_in(p48, laundry)"], goal: "lies_in(p48, ward_b)", deadline: 26403}
  - {at: 23784, objects: {Parcel: [p49]}, facts: ["lies_in(p49, pharmacy)"], goal: "lies_in(p49, ward_d)", deadline: 26244}
  - {at: 24934, objects: {Parcel: [p50]}, facts: ["lies_in(p50, ward_c)"], goal: "lies_in(p50, lab)", deadline: 26254}
  - {at: 24935, objects: {Parcel: [p51]}, facts: ["lies_in(p51, blood_bank)"], goal: "lies_in(p51, emergency)", deadline: 27875}
  - {at: 24978, objects: {Parcel: [p52]}, facts: ["lies_in(p52, lab)"], goal: "lies_in(p52, icu)", deadline: 27138}
  - {at: 25024, objects: {Parcel: [p53]}, facts: ["lies_in(p53, sterile_store)"], goal: "lies_in(p53, recovery)", deadline: 26764}
  - {at: 25027, objects: {Parcel: [p54]}, facts: ["lies_in(p54, maternity)"], goal: "lies_in(p54, kitchen)", deadline: 27127}
  - {at: 25138, objects: {Parcel: [p55]}, facts: ["lies_in(p55, kitchen)"], goal: "lies_in(p55, maternity)", deadline: 26398}
  - {at: 25844, objects: {Parcel: [p56]}, facts: ["lies_in(p56, pharmacy)"], goal: "lies_in(p56, radiology)", deadline: 27284}
  - {at: 26274, objects: {Parcel: [p57]}, facts: ["lies_in(p57, sterile_store)"], goal: "lies_in(p57, theatre)", deadline: 28974}
  - {at: 26288, objects: {Parcel: [p58]}, facts: ["lies_in(p58, pharmacy)"], goal: "lies_in(p58, radiology)", deadline: 27608}
  - {at: 27386, objects: {Parcel: [p59]}, facts: ["lies_in(p59, ward_a)"], goal: "lies_in(p59, laundry)", deadline: 30326}
  - {at: 27768, objects: {Parcel: [p60]}, facts: ["lies_in(p60, ward_c)"], goal: "lies_in(p60, stores)", deadline: 29028}
