package s3

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// Canonical implements storage.Objects.
func (*Store) Canonical(url string) (string, error) {
	if _, _, err := parse(url); err != nil {
		return "", err
	}
	scheme, rest, _ := strings.Cut(url, "://")
	if scheme == "s3" {
		return url, nil
	}
	return "s3://" + rest, nil
}

// parse returns the bucket and key of a path. Its errors leave the path out, as it may hold a secret.
func parse(path string) (bucket, key string, err error) {
	_, rest, _ := strings.Cut(path, "://")
	bucket, key, _ = strings.Cut(rest, "/")
	switch {
	case strings.ContainsAny(bucket, ":@"):
		return "", "", sqlerr.InvalidPath.New("an S3 path cannot hold credentials or a port; "+
			"set %[1]saccess.key, %[1]ssecret.key and %[1]sendpoint", hadoopPrefix+s3aPrefix)
	case bucket == "" || strings.ContainsFunc(bucket, isNotOfBucketName):
		return "", "", sqlerr.InvalidPath.New(
			"an S3 path is s3://BUCKET/KEY, and a bucket's name has only letters, digits and . _ -")
	}
	return bucket, key, nil
}

func isNotOfBucketName(c rune) bool {
	return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("._-", c)
}
