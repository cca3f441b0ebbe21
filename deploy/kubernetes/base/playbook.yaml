name: general
