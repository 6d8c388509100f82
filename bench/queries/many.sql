SELECT t.kind, count(*) AS n, sum(t.weight * r.stars) AS score
FROM tags t JOIN ratings r ON t.item_id = r.item_id
GROUP BY t.kind
