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

func TestMaskProse(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:x://h?user=a&Password=p4&ssl=true":    "jdbc:x://h?user=a&Password=**&ssl=true",
		`OPTIONS (api_key 'k', "token": "t")`:       `OPTIONS (api_key ***, "token": ***)`,
		"Authorization: Bearer abcdefgh.1 was sent": "Authorization: Bearer ********** was sent",
		"SET fs.azure.account.key.a=k":              "SET fs.azure.account.key.a=*",
		"(token#1 = access_key#2) AND a.token = b":  "(token#1 = access_key#2) AND a.token = b",
	} {
		if got := MaskProse(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
