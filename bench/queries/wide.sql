SELECT count(*) AS n, sum(CASE WHEN d.body < r.body THEN d.id ELSE 0 END) AS ids
FROM revisions r JOIN documents d ON r.document_id = d.id
