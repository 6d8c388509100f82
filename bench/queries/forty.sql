-- The result is written as snappy Parquet.
SELECT l.*, a.*
FROM ledger l JOIN accounts a ON l.account = a.account_id
