-- id, one order
SELECT order_id, customer_id, ordered_at, total FROM orders WHERE order_id = 1234567;

-- id, some orders with their lines
SELECT o.order_id, o.total, count(*) lines, sum(quantity * price) value
FROM orders o JOIN order_lines l ON o.order_id = l.order_id
WHERE o.order_id IN (17, 1500000, 2999000)
GROUP BY 1, 2 ORDER BY 1;

-- id, everything after a checkpoint
SELECT category, sum(quantity) sold
FROM order_lines JOIN products USING (product_id)
WHERE order_id > 2950000
GROUP BY 1 ORDER BY 1;

-- time, one hour of events
SELECT kind, count(*) events FROM events
WHERE happened_at >= timestamp'2024-06-12 09:00:00' AND happened_at < timestamp'2024-06-12 10:00:00'
GROUP BY 1 ORDER BY 1;

-- time, a week by country
SELECT country, count(*) orders, sum(total) revenue
FROM orders JOIN customers USING (customer_id)
WHERE ordered_at BETWEEN timestamp'2024-03-04 00:00:00' AND timestamp'2024-03-10 23:59:59'
GROUP BY 1 ORDER BY 1;

-- time, a day's orders with their lines
SELECT status, sum(quantity * price) value
FROM orders o JOIN order_lines l ON o.order_id = l.order_id
WHERE ordered_at >= timestamp'2024-09-02 00:00:00' AND ordered_at < timestamp'2024-09-03 00:00:00'
GROUP BY 1 ORDER BY 1;

-- calendar, a month by category
SELECT category, sum(quantity * price) value
FROM order_lines JOIN calendar USING (date_id) JOIN products USING (product_id)
WHERE year = 2024 AND month = 11
GROUP BY 1 ORDER BY 1;

-- calendar, a quarter by segment
SELECT segment, month, sum(total) revenue
FROM orders JOIN calendar USING (date_id) JOIN customers USING (customer_id)
WHERE year = 2024 AND quarter = 2
GROUP BY 1, 2 ORDER BY 1, 2;

-- whole, by country
SELECT country, count(*) orders, sum(total) revenue
FROM orders JOIN customers USING (customer_id)
GROUP BY 1 ORDER BY 1;

-- whole, one customer
SELECT kind, count(*) events, max(happened_at) latest FROM events WHERE customer_id = 4711
GROUP BY 1 ORDER BY 1;

-- whole, one product's orders
SELECT status, count(*) orders
FROM orders o JOIN order_lines l ON o.order_id = l.order_id
WHERE product_id = 815
GROUP BY 1 ORDER BY 1;

-- whole, large quantities by category
SELECT category, sum(quantity * price) value
FROM order_lines JOIN products USING (product_id)
WHERE quantity >= 9
GROUP BY 1 ORDER BY 1;
