-- The benchmark tables, in DuckDB's SQL. Each is written to <name>/ as snappy Parquet, or as CSV if its name ends in _csv.
-- Keys are scrambled with hash() wherever a real job's would be unordered.
-- This is a Go template: `scaled` multiplies by the scale and `shrunk` divides by it. Comments give figures for scale 1.

-- A fact table and two tiny dimensions. Store 99 does not exist, so 1,500,000 rows have no store.
CREATE VIEW transactions AS
SELECT i AS id, (hash(i) % 1000000) / 100 AS amount, i % 10 AS country_id, i % 100 AS store_id
FROM range({{scaled 150000000}}) t(i);
CREATE VIEW stores AS
SELECT i AS id, (hash(i) % 100)::DOUBLE AS employees, i % 10 AS country_id, md5(i::VARCHAR)::UUID::VARCHAR AS name
FROM range(99) t(i);
CREATE VIEW countries AS SELECT i AS id, 'Country ' || i AS name FROM range(12) t(i);

-- 1 GB of CSV. A tenth of the notes are quoted.
CREATE VIEW sales_csv AS
SELECT i AS id, hash(i) % 100 AS store_id, (hash(i + 1) % 5000000)::BIGINT AS customer_id, DATE '2026-01-01' + (hash(i * 3) % 365)::INT AS day,
       TIMESTAMP '2026-01-01' + to_seconds((hash(i * 5) % 31536000)::BIGINT) AS paid_at, hash(i * 11) % 20 + 1 AS quantity,
       ((hash(i * 7) % 100000) / 100)::DECIMAL(12, 2) AS price,
       CASE WHEN i % 10 = 0 THEN 'gift, wrapped ' ELSE 'item ' END || md5(i::VARCHAR)[:12] AS note
FROM range({{scaled 12500000}}) t(i);

-- Two large tables on a sparse key. About 4% of payments have no order.
CREATE VIEW orders AS
SELECT (hash(i) >> 2)::BIGINT AS order_id, (hash(i + 1000000007) % {{scaled 5000000}})::BIGINT AS customer_id,
       DATE '2026-01-01' + (hash(i * 3) % 365)::INT AS order_day, ((hash(i * 7) % 100000) / 100)::DECIMAL(12, 2) AS total
FROM range({{scaled 50000000}}) t(i);
CREATE VIEW payments AS
SELECT (hash((hash(i + 77777777777) % {{scaled 52000000}})::BIGINT) >> 2)::BIGINT AS order_id,
       ((hash(i * 11) % 100000) / 100)::DECIMAL(12, 2) AS amount
FROM range({{scaled 60000000}}) t(i);

-- The same, but 6,000,000 test payments share one placeholder order.
CREATE VIEW payments_hot AS
SELECT (hash(CASE WHEN i % 10 = 0 THEN 0::BIGINT ELSE (hash(i + 77777777777) % {{scaled 52000000}})::BIGINT END) >> 2)::BIGINT AS order_id,
       ((hash(i * 11) % 100000) / 100)::DECIMAL(12, 2) AS amount
FROM range({{scaled 60000000}}) t(i);

-- Each side has a different key that holds 25,000,000 of its rows, so no choice of build side avoids a giant key.
CREATE VIEW giant_left AS
SELECT CASE WHEN i < {{scaled 25000000}} THEN -1 WHEN i = {{scaled 25000000}} THEN -2 ELSE i END AS k, (hash(i) >> 40)::BIGINT AS v
FROM range({{scaled 30000000}}) t(i);
CREATE VIEW giant_right AS
SELECT CASE WHEN i < {{scaled 25000000}} THEN -2 WHEN i = {{scaled 25000000}} THEN -1 ELSE i END AS k, (hash(i + 1) >> 40)::BIGINT AS w
FROM range({{scaled 30000000}}) t(i);

-- Long text keys and a text payload.
CREATE VIEW users AS
SELECT md5(i::VARCHAR)::UUID::VARCHAR AS user_id, 'user' || i || '@example.com' AS email, (hash(i) % 40)::INT AS segment
FROM range({{scaled 8000000}}) t(i);
CREATE VIEW clicks AS
SELECT md5((hash(i) % {{scaled 9000000}})::VARCHAR)::UUID::VARCHAR AS user_id, (hash(i + 1) % 1000)::INT AS millis
FROM range({{scaled 25000000}}) t(i);

-- Points and intervals, for a join with no equality.
CREATE VIEW events AS SELECT i AS id, (hash(i) % 1000000000)::BIGINT AS ts FROM range({{scaled 100000}}) t(i);
CREATE VIEW windows AS
SELECT i AS id, (hash(i + 5000000) % 1000000000)::BIGINT AS lo, (hash(i + 5000000) % 1000000000)::BIGINT + {{shrunk 50000}} AS hi
FROM range({{scaled 100000}}) t(i);

-- Every row of both sides holds a string of 1 MiB.
CREATE VIEW documents AS SELECT i AS id, repeat(md5(i::VARCHAR), 32768) AS body FROM range({{scaled 500}}) t(i);
CREATE VIEW revisions AS
SELECT (hash(i) % {{scaled 500}})::BIGINT AS document_id, repeat(md5('r' || i), 32768) AS body FROM range({{scaled 600}}) t(i);

-- One key holds 10,000,000 rows of each side. A tenth as many other keys match nothing.
CREATE VIEW same_left AS
SELECT CASE WHEN i % 11 = 10 THEN i ELSE 0 END AS k, (hash(i) >> 40)::BIGINT AS v FROM range({{scaled 11000000}}) t(i);
CREATE VIEW same_right AS SELECT CASE WHEN i % 11 = 10 THEN -i ELSE 0 END AS k FROM range({{scaled 11000000}}) t(i);

-- A key of two columns. A fifth of the orders have a visit on their day.
CREATE VIEW visits AS
SELECT (hash(i * 5 + i % 2 + 1000000007) % {{scaled 5000000}})::BIGINT AS customer_id, DATE '2026-01-01' + (hash(i * 15) % 365)::INT AS day
FROM range({{scaled 20000000}}) t(i);

-- About four rows of each side for each key, which give 80,000,000.
CREATE VIEW tags AS
SELECT (hash(hash(i) % {{scaled 5000000}}) >> 2)::BIGINT AS item_id, (hash(i + 1) % 50)::INT AS kind, (hash(i + 2) % 100)::INT AS weight
FROM range({{scaled 20000000}}) t(i);
CREATE VIEW ratings AS
SELECT (hash(hash(i + 99999999999) % {{scaled 5000000}}) >> 2)::BIGINT AS item_id, (hash(i + 3) % 5 + 1)::INT AS stars
FROM range({{scaled 20000000}}) t(i);

-- Twenty columns each: numbers, dates, a few short lists of words, and one free text.
CREATE VIEW ledger AS
SELECT i AS entry_id, (hash(hash(i) % {{scaled 10000000}}) >> 2)::BIGINT AS account, {{template "eighteen" "l"}}
FROM range({{scaled 20000000}}) t(i);
CREATE VIEW accounts AS
SELECT (hash(i::UBIGINT) >> 2)::BIGINT AS account_id, i AS serial, {{template "eighteen" "a"}}
FROM range({{scaled 10000000}}) t(i);
{{define "eighteen"}}{{$table := .}}
{{- range 3}}
       (hash(i, '{{$table}}a{{.}}') % 1000)::INT AS {{$table}}_count{{.}}, (hash(i, '{{$table}}b{{.}}') % 1000000000)::BIGINT AS {{$table}}_ref{{.}},
       ((hash(i, '{{$table}}c{{.}}') % 1000000) / 100)::DECIMAL(12, 2) AS {{$table}}_amount{{.}},
       DATE '2020-01-01' + (hash(i, '{{$table}}d{{.}}') % 2000)::INT AS {{$table}}_day{{.}}, 'status ' || hash(i, '{{$table}}e{{.}}') % 12 AS {{$table}}_status{{.}},
{{- end}}
       (hash(i, '{{$table}}f') % 100000) / 8 AS {{$table}}_rate, CASE WHEN i % 7 > 0 THEN i % 3 = 0 END AS {{$table}}_flag,
       'note ' || md5('{{$table}}' || i)[:12] AS {{$table}}_note
{{- end}}
