package s3

import (
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

const (
	hadoopPrefix = "spark.hadoop."
	s3aPrefix    = "fs.s3a."
	bucketPrefix = "bucket."
)

// An access is how the settings say that a bucket is reached. What is empty is left to the AWS configuration.
type access struct {
	endpoint, region            string
	pathStyle                   string // "true" or "false"
	accessKey, secretKey, token string
}

// tuning holds the beginnings of the options that only say how fast Hadoop's connector goes. All others may
// decide who reads or writes, where, or how safely, so one that is not honoured is refused.
var tuning = []string{
	"analytics.", "attempts.", "block.size", "buffer.dir", "bulk.delete.", "change.detection.", "committer.",
	"connection.", "directory.marker.", "downgrade.syncable.", "executor.", "experimental.input.", "fast.upload",
	"impl", "input.", "list.version", "max.total.tasks", "multiobjectdelete.", "multipart.", "paging.",
	"performance.", "prefetch.", "readahead.", "retry.", "socket.", "threads.", "user.agent.", "vectored.",
}

// An option is a setting of Hadoop's connector.
type option struct{ key, value string }

// optionsFor returns the options that hold for a bucket, by their names without any prefix.
func optionsFor(bucket string, settings map[string]string) (map[string]option, error) {
	options := map[string]option{}
	own := map[string]option{}
	// Backwards, a session's fs.s3a.NAME overrides the application's spark.hadoop.fs.s3a.NAME, as in Spark.
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(settings))) {
		bare := strings.TrimPrefix(key, hadoopPrefix)
		given := option{key, strings.TrimSpace(settings[key])}
		name, isS3A := strings.CutPrefix(bare, s3aPrefix)
		ownName, isOwn := strings.CutPrefix(name, bucketPrefix+bucket+".")
		switch {
		case isS3A && isOwn:
			own[ownName] = given
		case isS3A && !strings.HasPrefix(name, bucketPrefix):
			options[name] = given
		case given.value != "" && isOfOtherConnector(bare):
			return nil, refusal(key)
		}
	}
	maps.Copy(options, own)
	maps.DeleteFunc(options, func(_ string, o option) bool { return o.value == "" })
	return options, nil
}

// placeSuffixes are the ends of the keys that say where a store is.
var placeSuffixes = []string{".endpoint", ".endpoint.region", ".path.style.access", ".connection.ssl.enabled"}

// WorkerSettings implements storage.ConfiguredDriver.
func (Driver) WorkerSettings(settings iter.Seq2[string, string]) map[string]string {
	kept := map[string]string{}
	for key, value := range settings {
		isS3A := strings.HasPrefix(strings.TrimPrefix(key, hadoopPrefix), s3aPrefix)
		isPlace := slices.ContainsFunc(placeSuffixes, func(end string) bool { return strings.HasSuffix(key, end) })
		mayHoldSecret := strings.ContainsAny(value, "@?")
		if isS3A && isPlace && !mayHoldSecret {
			kept[key] = value
		}
	}
	return kept
}

// isOfOtherConnector reports whether a key may give credentials or encryption in a way that is not S3A's own.
func isOfOtherConnector(key string) bool {
	scheme, name, _ := strings.Cut(strings.TrimPrefix(key, "fs."), ".")
	return key == "hadoop.security.credential.provider.path" ||
		strings.HasPrefix(key, "fs.") && (scheme == "s3" || scheme == "s3n") && !isTuning(name)
}

func isTuning(name string) bool {
	return slices.ContainsFunc(tuning, func(start string) bool { return strings.HasPrefix(name, start) })
}

func refusal(key string) error {
	return sqlerr.Unsupported("the setting %s, and will not reach S3 without it; "+
		"unset it, and give credentials as keys or through the standard AWS configuration", key)
}

func invalid(o option, wanted string) error {
	return sqlerr.InvalidConfValueRequirement.New("%s must be %s", o.key, wanted)
}

// accessFor reads the settings for a bucket. Its errors name keys, and never values.
func accessFor(bucket string, settings map[string]string) (a access, err error) {
	options, err := optionsFor(bucket, settings)
	if err != nil {
		return a, err
	}
	take := func(name string) option {
		defer delete(options, name)
		return options[name]
	}
	a = access{
		region: take("endpoint.region").value, accessKey: take("access.key").value,
		secretKey: take("secret.key").value, token: take("session.token").value,
	}
	if a.pathStyle, err = boolean(take("path.style.access")); err != nil {
		return a, err
	}
	if a.endpoint, err = endpointURL(take("endpoint"), take("connection.ssl.enabled")); err != nil {
		return a, err
	}
	if err := a.checkKeys(take("aws.credentials.provider")); err != nil {
		return a, err
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !isTuning(name) {
			return a, refusal(options[name].key)
		}
	}
	return a, nil
}

func boolean(o option) (string, error) {
	value := strings.ToLower(o.value)
	if value != "" && value != "true" && value != "false" {
		return "", invalid(o, "true or false")
	}
	return value, nil
}

func endpointURL(endpoint, ssl option) (string, error) {
	secure, err := boolean(ssl)
	text := endpoint.value
	switch {
	case err != nil || text == "":
		return "", err
	case strings.Contains(text, "://"):
	case secure == "false":
		text = "http://" + text
	default:
		text = "https://" + text
	}
	return text, checkEndpoint(option{endpoint.key, text})
}

func checkEndpoint(o option) error {
	u, err := url.Parse(o.value)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || strings.ContainsAny(o.value, "@?#") {
		return invalid(o, "an http or https address with no user name, password or query")
	}
	return nil
}

// checkKeys accepts only the providers that stand for the keys in the settings.
func (a *access) checkKeys(provider option) error {
	const simple = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"
	const temporary = "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider"
	switch provider.value {
	case simple:
		a.token = ""
	case "", temporary:
	default:
		return refusal(provider.key)
	}
	if provider.value+a.accessKey+a.secretKey+a.token != "" && (a.accessKey == "" || a.secretKey == "") {
		return sqlerr.InvalidConfValueRequirement.New(
			"credentials in the settings need both %[1]saccess.key and %[1]ssecret.key", hadoopPrefix+s3aPrefix)
	}
	return nil
}
