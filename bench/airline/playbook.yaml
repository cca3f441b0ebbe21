# What a passenger pays under an airline's baggage policy. run.sh copies policy.md here.
name: airline
question: What does the passenger pay in all?
outcomes:
  charge: The passenger pays the fare and the fees for the bags
  refuse: A bag is not accepted
outputs:
  total: {type: money, min: 0}
policy: [policy.md]

gate:
  hard:
    fare: {type: money, min: 0}
    cabin: {type: enum, values: [Basic Economy, Main Cabin, Main Plus, Premium Economy, Business, First]}
    region: {type: string, description: "The end of the trip that is not the U.S., or U.S."}
    inbound: {type: bool, description: Whether the trip is towards the U.S.}
    items:
      type: list
      description: The carry-on first, and then the checked bags, in inches and pounds
      of:
        type: object
        fields:
          length: {type: number, min: 0}
          width: {type: number, min: 0}
          height: {type: number, min: 0}
          weight: {type: number, min: 0}

tables:
  routes: {file: routes.csv, keys: [route]}
  overweight: {file: overweight.csv, keys: [zone, pounds], bands: {pounds: up_to}}
  oversize: {file: oversize.csv, keys: [zone, inches], bands: {inches: up_to}}

let:
  route: 'lower(region) == "cuba" && inbound ? "From Cuba" : region'
  zone: routes[route].zone
  bags: 'items.slice(1, size(items)).map(b, {"inches": b.length + b.width + b.height, "pounds": b.weight})'

  front: cabin in ["Premium Economy", "Business", "First"]
  first_fee: 'front || cabin == "Main Plus" ? 0 : cabin == "Basic Economy" ? routes[route].first_basic : routes[route].first_main'
  second_fee: 'front || cabin == "Main Plus" && routes[route].first_main == 0 ? 0 : routes[route].second'
  third_fee: 'cabin == "First" ? routes[route].third_in_first : routes[route].third'
  bag_fees: 'range(0, size(bags)).map(i, i < 3 ? [first_fee, second_fee, third_fee][i] : 200)'

  # The higher of a bag's two surcharges applies. A free bag may weigh more in some cabins and on some routes.
  surcharges: bags.map(b, max(overweight[zone][b.pounds].fee, oversize[zone][b.inches].fee))
  free_weight: 'cabin in ["Business", "First"] || zone == "oceania" ? 70 : 50'
  savings: 'range(0, size(bags)).map(i, bags[i].pounds <= free_weight ? surcharges[i] - oversize[zone][bags[i].inches].fee : 0)'
  # The free places go to the bags that save the most.
  saved: sum(savings.sort().reverse().slice(0, size(bag_fees.filter(fee, fee == 0))))

rules:
  - clause: [Overweight Bags, Oversize Bags]
    when: 'bags.exists(b, b.inches > 115 || b.pounds > (zone in ["atlantic", "oceania"] ? 70 : 100))'
    outcome: refuse
    outputs: {total: 0}
    reason: A bag is too large or too heavy
  - clause: [First Bag, Second Bag, Third Bag, Fourth Bag +, Weight and Size]
    outcome: charge
    outputs: {total: fare + sum(bag_fees) + sum(surcharges) - saved}
    reason: The total is the fare, a fee for each checked bag, and surcharges for weight or size

tests:
  - name: a heavy bag is free in business
    facts:
      {fare: 500, cabin: Business, region: Europe, inbound: false,
       items: [{length: 18, width: 13, height: 6, weight: 8}, {length: 30, width: 20, height: 10, weight: 68}]}
    expected: {outcome: charge, outputs: {total: 500}}
  - name: only the higher surcharge applies
    facts:
      {fare: 200, cabin: Basic Economy, region: U.S., inbound: false,
       items: [{length: 18, width: 13, height: 6, weight: 8}, {length: 40, width: 20, height: 10, weight: 52}]}
    expected: {outcome: charge, outputs: {total: 440}}
  - name: no bag over 70 pounds flies to Europe
    facts:
      {fare: 500, cabin: First, region: Europe, inbound: false,
       items: [{length: 18, width: 13, height: 6, weight: 8}, {length: 30, width: 20, height: 10, weight: 71}]}
    expected: {outcome: refuse}
