CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, password_hash TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, total REAL, status TEXT);

INSERT INTO customers VALUES (1, 'Ann', 'France', 'x1'), (2, 'Bo', 'Sweden', 'x2'), (3, 'Cem', 'France', 'x3');
INSERT INTO orders VALUES
  (1, 1, 20.0, 'shipped'), (2, 1, 150.0, 'open'), (3, 2, 75.5, 'shipped'), (4, 3, 310.0, 'cancelled'), (5, 2, 12.5, 'open');
