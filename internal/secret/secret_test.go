package secret

import "testing"

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"FROM parquet.`s3a://id:k/e+y@bucket/t`":                 "FROM parquet.`s3a://********@bucket/t`",
		"https://name@host and s3://bucket/me@home":              "https://****@host and s3://bucket/me@home",
		"SET spark.hadoop.fs.s3a.secret.key=abc; SELECT x":       "SET spark.hadoop.fs.s3a.secret.key=***; SELECT x",
		"SET `fs.s3a.session.token` =\n a b":                     "SET `fs.s3a.session.token` =\n ***",
		"OPTIONS (fs.s3a.x 1, 'fs.s3a.access.key' 'a', path '')": "OPTIONS (fs.s3a.x 1, 'fs.s3a.access.key' ***, path '')",
		"SET fs.s3a.endpoint=host; SELECT t.token = 1":           "SET fs.s3a.endpoint=host; SELECT t.token = 1",
	} {
		if got := Mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
