-- Tables, and then queries whose last join has hot keys. The integration tests run their salted forms on Spark.
SET dovetail.planner=spark;
SET spark.sql.autoBroadcastJoinThreshold=-1;
SET spark.sql.shuffle.partitions=4;
SET spark.sql.adaptive.enabled=false;
CREATE OR REPLACE TEMP VIEW paid AS SELECT id AS pid,
  CASE WHEN id % 4 = 0 THEN 7 WHEN id % 4 = 1 THEN NULL ELSE id % 300 END AS k,
  CASE WHEN id % 3 = 0 THEN concat('O\'Br"ien \\ $', '{x}\n;') WHEN id % 7 = 0 THEN NULL ELSE concat('n', id % 200) END AS `the name`,
  CASE WHEN id % 2 = 0 THEN DATE '1970-01-01' ELSE date_add(DATE '2024-01-01', CAST(id % 50 AS INT)) END AS day,
  CAST(id % 2 AS DECIMAL(5, 2)) AS flag
FROM range(1200);
CREATE OR REPLACE TEMP VIEW orders AS SELECT id AS oid, nullif(id % 200, 3) AS k,
  CASE WHEN id < 2 THEN concat('O\'Br"ien \\ $', '{x}\n;') WHEN id = 2 THEN NULL ELSE concat('n', id) END AS `the name`,
  CASE WHEN id % 7 = 0 THEN DATE '1970-01-01' ELSE date_add(DATE '2024-01-01', CAST(id % 50 AS INT)) END AS day
FROM range(260);
CREATE OR REPLACE TEMP VIEW renamed AS SELECT oid, k AS ok, `the name` AS oname, CAST(k AS STRING) AS text FROM orders;

SELECT p.pid, o.oid FROM paid p JOIN orders o ON p.k = o.k;
SELECT * FROM paid LEFT JOIN renamed ON k = ok AND (oid > pid OR pid % 3 = 0);
SELECT o.*, p.* EXCEPT (flag) FROM renamed o RIGHT JOIN paid p ON o.oname = p.`the name` WHERE p.pid > 10;
SELECT * FROM paid JOIN (SELECT oid, k, day FROM orders) USING (k, day);
SELECT p.*, o.oid FROM paid p LEFT JOIN orders o USING (`the name`, day);
SELECT * FROM paid NATURAL LEFT JOIN (SELECT oid, k FROM orders) o;
SELECT count(*) AS n, sum(flag) AS flags FROM paid p, renamed o WHERE p.k <=> o.ok;
WITH j AS (SELECT DISTINCT * FROM paid p JOIN renamed o ON p.k + 1 = o.text) SELECT count(*) AS n, max(hash(*)) AS h FROM j;
SELECT * FROM paid p LEFT ANTI JOIN orders o ON p.k = o.k;
SELECT * FROM paid LEFT SEMI JOIN orders USING (k);
SELECT * FROM paid p JOIN range(1200) r ON r.id = p.pid LEFT JOIN renamed o ON o.ok = p.k;
SELECT * FROM paid p LEFT JOIN (renamed o JOIN range(100) r ON r.id = o.oid) ON o.ok = p.k;
