SELECT count(*) AS n, sum(l.v) AS v
FROM same_left l SEMI JOIN same_right r ON l.k = r.k
