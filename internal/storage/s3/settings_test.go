package s3

import (
	"fmt"
	"strings"
	"testing"
)

// parseSettings reads "key=value key=value", where ~ stands for spark.hadoop.fs.s3a.
func parseSettings(text string) map[string]string {
	settings := map[string]string{}
	for setting := range strings.FieldsSeq(strings.ReplaceAll(text, "~", "spark.hadoop.fs.s3a.")) {
		key, value, _ := strings.Cut(setting, "=")
		settings[key] = value
	}
	return settings
}

func TestSettingsAreHonoured(t *testing.T) {
	const keys, provider = "~access.key=a ~secret.key=s ~session.token=t ", "~aws.credentials.provider=org.apache.hadoop.fs.s3a."
	for text, want := range map[string]access{
		"spark.app.name=x ~threads.max=9 ~impl=x spark.hadoop.fs.s3.impl=x ~encryption.key= ~bucket.other.encryption.key=k": {},

		"~endpoint=host:1 ~endpoint.region=r ~path.style.access=TRUE":        {endpoint: "https://host:1", region: "r", pathStyle: "true"},
		"~endpoint=host ~connection.ssl.enabled=false":                       {endpoint: "http://host"},
		"~endpoint=http://app fs.s3a.endpoint=http://session":                {endpoint: "http://session"},
		"fs.s3a.endpoint=all ~bucket.my.data.endpoint=own":                   {endpoint: "https://own"},
		"~encryption.algorithm=AES256 ~bucket.my.data.encryption.algorithm=": {},

		keys + "~bucket.my.data.secret.key=own":             {accessKey: "a", secretKey: "own", token: "t"},
		keys + provider + "TemporaryAWSCredentialsProvider": {accessKey: "a", secretKey: "s", token: "t"},
		keys + provider + "SimpleAWSCredentialsProvider":    {accessKey: "a", secretKey: "s"},
	} {
		if got, err := accessFor("my.data", parseSettings(text)); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestOtherSettingsAreRefusedByName(t *testing.T) {
	for _, setting := range []string{
		"~aws.credentials.provider=hidden", "~assumed.role.arn=hidden", "~encryption.algorithm=hidden", "~server-side-encryption.key=hidden",
		"~bucket.b.encryption.key=hidden", "fs.s3a.acl.default=hidden", "~proxy.host=hidden", "~never.heard.of=hidden",
		"spark.hadoop.fs.s3n.awsSecretAccessKey=hidden", "spark.hadoop.fs.s3.enableServerSideEncryption=hidden",
		"spark.hadoop.hadoop.security.credential.provider.path=hidden", "~secret.key=hidden", "~access.key=hidden",
		"~endpoint=http://me:hidden@host", "~endpoint=ftp://hidden", "~path.style.access=hidden",
	} {
		_, err := accessFor("b", parseSettings(setting))
		key, _, _ := strings.Cut(strings.TrimPrefix(setting, "~"), "=")
		if text := fmt.Sprint(err); !strings.Contains(text, key) || strings.Contains(text, "hidden") {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}
