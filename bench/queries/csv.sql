SELECT s.country_id, count(*) AS sales, sum(f.quantity) AS items, max(f.price) AS dearest, min(f.day) AS first_day
FROM sales_csv f
JOIN stores s ON f.store_id = s.id
GROUP BY s.country_id
