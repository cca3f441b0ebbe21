name: refunds
question: What does the customer get under the after-sales policy?
outcomes:
  refund: The money goes back to the customer
  replace: New goods are sent, free of charge
  deny: Nothing is owed
outputs:
  amount:
    type: money
    min: 0
    description: >-
      The value of what the customer gets. For refund, the price paid less anything
      already refunded. For replace, the price paid for the goods. For deny, 0.
policy: [policy.md]
letter: letter.md

gate:
  hard:
    order_id: {type: string}
    item: {type: string}
    amount: {type: money, min: 0, description: The price paid}
    reason: {type: enum, values: [fault, damaged_on_arrival, wrong_item, change_of_mind, not_delivered]}
    purchase_date: {type: date}
    claim_date: {type: date}
    delivery_date: {type: date, when: reason != 'not_delivered'}
    unused: {type: bool, when: reason == 'change_of_mind', description: Whether the goods are unused and in their packaging}
  soft:
    channel: {type: string, default: online}
    in_stock: {type: bool, default: true}
    extended_warranty: {type: bool, default: false}
    seller_disputes: {type: bool, default: false}
    already_refunded: {type: money, min: 0, default: 0}
  evidence:
    - {id: receipt, description: The receipt for the order}
  rules:
    - check: "!has(delivery_date) || days(purchase_date, delivery_date) >= 0"
      message: The goods cannot have been delivered before they were bought.
    - check: "!has(delivery_date) || days(delivery_date, claim_date) >= 0"
      message: The claim cannot have been made before the goods were delivered.
  derived:
    days_since_delivery: days(delivery_date, claim_date)

# A dispute alone raises no risk: under clause 4.4 the seller's word proves nothing.
prefilter:
  high:
    - {when: amount > 500, reason: The price is over 500.}
    - {when: "'safety' in tags", reason: The claim is about safety.}

# These bind a reviewer's override too.
release:
  checks:
    - {check: outputs.amount <= amount, message: The customer cannot get more than the price paid.}
    - {check: outcome != "deny" || outputs.amount == 0, message: A denied claim has an amount of 0.}

findings:
  cause:
    ask: What damaged the goods after delivery?
    type: enum
    values:
      fall: They fell or took a blow
      liquid: Liquid got into them
      misuse: They were misused
      repair: They had an unauthorised repair
      nothing: Nothing; they failed by themselves
    says:
      fall: [The product was damaged by a fall., There is impact damage., It fell to the ground.]
      liquid: [There is liquid damage.]
      misuse: [The product was misused.]
      repair: [The product had an unauthorised repair.]
      nothing: [There is a manufacturing defect., The product leaks., A part failed by itself.]
    cues:
      fall: [fall, fallen, fell, drop, slid, slip, topple, tumble, knock, bounce, smash, dent, crush, impact, struck, hit, landed, threw, thrown, trod, stepped on,
        sat on, stood on, kick, collision, nudge, bump, stairs, floorboards, pavement, tiles, concrete, tarmac, gravel, grit]
      liquid: [liquid, spill, spilt, spillage, splash, soak, wet, moisture, ingress, corrosion, corrode, rust, tide mark, residue, sticky, submerge, immerse, immersion,
        dunk, flood, rain, puddle, the bath, the sink, pool, pond, lake, river, sea, overboard, in rice, dried it, damp, toilet, laundry, the wash, washing machine, wine, beer, cola, juice, lemonade, water damage]
      misuse: [misuse, abuse, improper, overload, exceed, forbid, forbidden, prohibit, instructions, manual, label, not designed, not intended, not meant, not for,
        commercial, forced, hammer, wedge, foreign, chew, wrong, adaptor, in the oven, in the dishwasher, in the microwave]
      repair: [unauthorised, unauthorized, unapproved, tamper, resolder, hand-soldered, glue, taped, aftermarket, non-original, third-party, kiosk, dismantle, disassemble,
        apart, prised, pried, screws, modify, modification, repair, myself]
    clause: ["1.3", "4.1", "4.2", "4.4"]
    from: &reports_first [[inspection, "*inspect*", "*report*"], ["*photo*", "*"]]
    except: &not_about_the_fault [seller*, merchant*, receipt, listing, warranty, carrier*, courier*, tracking]
    unproven: nothing
  hazard:
    ask: Did the goods smoke, burn or give an electric shock?
    type: bool
    says: [Smoke came out of the product., Part of the product is burnt., Someone got an electric shock.]
    cues: [smoke, fumes, plume, burn, burnt, fire, flame, alight, ignite, smoulder, scorch, char, singe, blacken, soot, melt, spark, arc, explode,
      electric shock, a shock, shocked me, jolt, tingle, zap, live, mains voltage]
    clause: "3.5"
    from: *reports_first
    except: *not_about_the_fault
    unproven: false
  normal_use:
    ask: Were the goods in normal use when they smoked, burned or gave a shock?
    type: bool
    says:
      true: [There is a manufacturing defect., The product was being used normally.]
      false: [The product was misused.]
    clause: "3.5"
    from: *reports_first
    except: *not_about_the_fault
  sound:
    ask: Did an examination find that the goods have no fault at all?
    type: bool
    says: [No fault was found.]
    cues: [no fault, no defect, nothing wrong, fault-free, to specification, within specification, all perfect, works perfectly, works normally, every test, all tests, reproduce]
    clause: "1.3"
    from: *reports_first
    except: [customer*, chat*, email*, seller*, merchant*, receipt, listing, warranty, carrier*, courier*, tracking]
    unproven: false
  disclosed:
    ask: Is the fault that is claimed the very defect that was disclosed before the sale?
    type: bool
    says:
      true: [The defect was advertised.]
      false: [The cosmetic flaw is unrelated to the fault.]
    cues: [disclosed, advertised, described, aware, warned, as seen, clearance, known defect, before the sale, before purchase]
    clause: "4.3"
    except: [seller*, merchant*, warranty, carrier*, courier*, tracking]
  arrived_broken:
    ask: Were the goods already broken when they arrived?
    type: bool
    says: [The product was already broken when it arrived.]
    clause: "3.1"
    from: *reports_first
    except: [seller*, merchant*, receipt, listing, warranty]
    unproven: false
  broke_later:
    ask: Does the evidence show that the goods arrived intact, and were damaged only afterwards?
    type: bool
    says: [The product arrived in perfect condition., The product worked at first.]
    cues: [perfect, flawless, intact, undamaged, lovely, worked, log, used, later, after delivery, dropped, slipped, toppled, tumbled, knocked, spill, spilt, misuse, forced]
    clause: ["1.3", "3.1"]
    from: *reports_first
    except: *not_about_the_fault
    unproven: false
  as_ordered:
    ask: Does an examination or a record show that the goods delivered are those that were ordered?
    type: bool
    says: [The correct item was sent.]
    cues: [correct, exact, exactly, match, as ordered]
    clause: ["1.3", "3.1"]
    from: *reports_first
    except: [customer*, seller*, merchant*, receipt, listing, warranty]
    unproven: false
  condition:
    ask: What, if anything, keeps the goods from being returned?
    type: enum
    values:
      used: They have been used
      personalised: They were personalised
      unsealed: They are hygiene goods, and the seal is broken
      returnable: Nothing; they are unused, and not personalised
    says:
      used: [The product shows signs of use.]
      personalised: [The product was personalised for the buyer., The product was customised.]
      unsealed: [The hygiene seal is broken., The seal was opened.]
    cues:
      used: [used, worn, wore, wear, tried, mud, dirt, stain, scuff, scratch, residue, crumbs, washed, log, abraded, smell]
      personalised: [personalise, personalize, custom, customise, customize, bespoke, engrave, monogram, emboss, embroider, stitched, initials, printed, upload, tailored, measurements]
      unsealed: [unsealed, torn, tore, peel, slit, cut, seal was opened, broken, broke, removed, liner]
    clause: ["2.1", "2.2", "2.3"]
    from: [[inspection, "*inspect*", "*report*", warehouse], "*"]
    except: [seller*, merchant*, listing]
    unproven: returnable
  parcel:
    ask: What does the carrier's record show of the parcel?
    type: enum
    values:
      lost: The carrier confirms that it is lost
      signed: The customer signed for it
      other: Something else, such as a search that goes on, or a neighbour's signature
    says:
      lost: [The parcel is lost., The parcel cannot be found.]
      signed: [The customer signed for it., The addressee signed for the parcel.]
      other: [The search is still going on., A neighbour signed., It was signed for at a reception desk., It was left outside.]
    clause: "5.1"
    from: [[carrier, carrier*, courier*, tracking], "*"]
    except: [customer*, chat*, seller*, merchant*, receipt]

let:
  owed: max(amount - already_refunded, 0)
  faulty: reason == "fault" || reason == "damaged_on_arrival" && broke_later

rules:
  - {clause: ["5.1", "5.2"], when: reason == "not_delivered" && parcel == "lost", outcome: refund, outputs: {amount: owed}, reason: The carrier has lost the parcel}
  - {clause: "5.1", when: reason == "not_delivered" && parcel == "signed", outcome: deny, outputs: {amount: 0}, reason: The customer signed for the parcel}
  - {clause: "5.1", when: reason == "not_delivered", then: review, reason: The parcel is neither lost nor signed for}

  - clause: ["2.2", "1.2"]
    when: reason == "change_of_mind" && (!unused || days_since_delivery > 14)
    outcome: deny
    outputs: {amount: 0}
    reason: The goods were used, or more than 14 days have passed
  - clause: ["2.2", "2.3"]
    when: reason == "change_of_mind" && condition != "returnable"
    outcome: deny
    outputs: {amount: 0}
    reason: The goods are used, personalised or unsealed
  - {clause: ["2.1", "5.2"], when: reason == "change_of_mind", outcome: refund, outputs: {amount: owed}, reason: Unused goods were returned in time}

  - {clause: ["3.1", "1.3"], when: reason == "wrong_item" && (days_since_delivery > 7 || as_ordered), outcome: deny, outputs: {amount: 0}, reason: "The claim is late, or the goods are as ordered"}
  - {clause: ["3.1", "5.2"], when: reason == "wrong_item", outcome: refund, outputs: {amount: owed}, reason: The wrong goods were claimed in time}

  - {clause: "4.1", when: faulty && cause == "fall", outcome: deny, outputs: {amount: 0}, reason: The damage is from a fall}
  - {clause: "4.2", when: faulty && cause != "nothing", outcome: deny, outputs: {amount: 0}, reason: "The damage is from liquid, misuse or a repair"}
  - {clause: ["3.1", "4.4"], when: reason == "damaged_on_arrival" && broke_later, then: review, reason: "The goods arrived intact, and nothing shows what damaged them"}
  - {clause: ["3.5", "5.2"], when: faulty && hazard && normal_use, outcome: refund, outputs: {amount: owed}, reason: The goods were unsafe in normal use}
  - {clause: "4.2", when: faulty && hazard, then: review, reason: "The goods were unsafe, but not in normal use"}
  - clause: "3.4"
    when: "days_since_delivery > (extended_warranty ? 365 : 30)"
    outcome: deny
    outputs: {amount: 0}
    reason: The claim is late
  - {clause: "1.3", when: sound, outcome: deny, outputs: {amount: 0}, reason: An examination found no fault}
  # Silence settles this only where there is no listing.
  - {clause: "4.3", when: '("listing" in evidence || has(disclosed)) && disclosed', outcome: deny, outputs: {amount: 0}, reason: The defect was disclosed before the sale}
  - clause: ["3.1", "5.2"]
    when: days_since_delivery <= 7 && (!faulty || arrived_broken)
    outcome: refund
    outputs: {amount: owed}
    reason: The goods arrived broken
  - {clause: ["3.1", "3.2"], when: "!faulty", then: review, reason: The policy does not say whether goods that arrived broken are replaced after day 7}
  - {clause: ["3.3", "5.2"], when: "!in_stock", outcome: refund, outputs: {amount: owed}, reason: "A replacement is due, but none is in stock"}
  - {clause: ["3.2", "5.2"], when: days_since_delivery <= 30, outcome: replace, outputs: {amount: amount}, reason: The goods failed within 30 days}
  - {clause: ["3.4", "5.2"], outcome: replace, outputs: {amount: amount}, reason: The goods failed within the extended warranty}

tests:
  - {name: lost, facts: {reason: not_delivered, amount: 64, already_refunded: 4}, findings: {parcel: lost}, expected: {outcome: refund, outputs: {amount: 60}}}
  - {name: signed for, facts: {reason: not_delivered}, findings: {parcel: signed}, expected: {outcome: deny}}
  - {name: left with a neighbour, facts: {reason: not_delivered}, findings: {parcel: other}, expected: {status: needs_review}}
  - {name: a day late, facts: {reason: change_of_mind, unused: true, days_since_delivery: 15}, expected: {outcome: deny}}
  - {name: engraved, facts: {reason: change_of_mind, unused: true, days_since_delivery: 3}, findings: {condition: personalised}, expected: {outcome: deny}}
  - {name: the last day, facts: {reason: change_of_mind, unused: true, days_since_delivery: 14, amount: 20}, expected: {outcome: refund, outputs: {amount: 20}}}
  - {name: the wrong goods, facts: {reason: wrong_item, days_since_delivery: 7, amount: 95}, expected: {outcome: refund, outputs: {amount: 95}}}
  - {name: the right goods after all, facts: {reason: wrong_item, days_since_delivery: 2}, findings: {as_ordered: true}, expected: {outcome: deny}}
  - {name: dropped, facts: {reason: fault, days_since_delivery: 5}, findings: {cause: fall}, expected: {outcome: deny, outputs: {amount: 0}}}
  - {name: smoke after misuse, facts: {reason: fault, days_since_delivery: 5}, findings: {cause: misuse, hazard: true}, expected: {outcome: deny}}
  - {name: damaged later, facts: {reason: damaged_on_arrival, days_since_delivery: 1}, findings: {broke_later: true}, expected: {status: needs_review}}
  - {name: smoke at any time, facts: {reason: fault, days_since_delivery: 400, amount: 55}, findings: {hazard: true, normal_use: true}, expected: {outcome: refund}}
  - {name: smoke in odd use, facts: {reason: fault, days_since_delivery: 5}, findings: {hazard: true, normal_use: false}, expected: {status: needs_review}}
  - {name: day 31, facts: {reason: fault, days_since_delivery: 31}, expected: {outcome: deny}}
  - {name: nothing wrong, facts: {reason: fault, days_since_delivery: 9}, findings: {sound: true}, expected: {outcome: deny}}
  - {name: sold as seen, facts: {reason: fault, days_since_delivery: 9}, findings: {disclosed: true}, expected: {outcome: deny}}
  - {name: a listing that nobody has read, facts: {reason: fault, days_since_delivery: 9, amount: 5}, evidence: [listing], expected: {status: needs_review}}
  - {name: arrived broken, facts: {reason: damaged_on_arrival, days_since_delivery: 1, amount: 42}, expected: {outcome: refund, outputs: {amount: 42}}}
  - {name: arrived broken and claimed on day 8, facts: {reason: damaged_on_arrival, days_since_delivery: 8}, expected: {status: needs_review}}
  - {name: out of stock, facts: {reason: fault, days_since_delivery: 18, amount: 649, in_stock: false}, expected: {outcome: refund, outputs: {amount: 649}}}
  - {name: day 30, facts: {reason: fault, days_since_delivery: 30, amount: 25}, expected: {outcome: replace, outputs: {amount: 25}}}
  - {name: under warranty, facts: {reason: fault, days_since_delivery: 365, amount: 399, extended_warranty: true}, expected: {outcome: replace}}
