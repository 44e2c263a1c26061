CREATE TABLE product (sku INTEGER PRIMARY KEY, title TEXT NOT NULL);
CREATE TABLE pack (barcode TEXT PRIMARY KEY, sku INTEGER REFERENCES product, units INTEGER);
CREATE TABLE offer (barcode TEXT REFERENCES pack, vendor TEXT NOT NULL, price TEXT NOT NULL);

INSERT INTO product VALUES (10, 'Nuts & bolts'), (20, 'Wood glue'), (30, 'Sandpaper');
INSERT INTO pack VALUES ('0401', 10, 50), ('0402', 10, 500), ('0777', 20, NULL);
INSERT INTO offer VALUES
    ('0401', 'Harbour Tools', '3.20'),
    ('0401', 'Northern Fixings', '2.95'),
    ('0777', 'Harbour Tools', '6.50');
