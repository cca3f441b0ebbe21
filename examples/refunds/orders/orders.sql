-- The shop's own record of each order, with the carrier's last word on its parcel.
CREATE TABLE orders (
    id             TEXT PRIMARY KEY,
    item           TEXT NOT NULL,
    price_paid     REAL NOT NULL,
    carrier_record TEXT NOT NULL
);

INSERT INTO orders VALUES
    ('A-901', 'desk lamp', 42.0, 'The carrier confirms that the parcel is lost. It was never delivered.'),
    ('A-902', 'wall clock', 27.5, 'The carrier shows that the customer signed for the parcel on 2026-03-06.');
