SELECT count(*) AS n, sum(o.total) AS total
FROM orders o ANTI JOIN visits v ON o.customer_id = v.customer_id AND o.order_day = v.day
