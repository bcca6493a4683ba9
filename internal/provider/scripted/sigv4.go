package scripted

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// AWSSecret returns the secret key that the server has for any access key id.
func AWSSecret(keyID string) string { return "secret-of-" + keyID }

// checkSigV4 signs what arrived once more, and compares. It lets a bearer token pass.
func (r *Request) checkSigV4() error {
	if r.hasBearer() {
		return nil
	}
	var scope, signed, signature string
	given := r.Header.Get("Authorization")
	_, _ = fmt.Sscanf(strings.ReplaceAll(given, ",", " "),
		"AWS4-HMAC-SHA256 Credential=%s SignedHeaders=%s Signature=%s", &scope, &signed, &signature)
	when, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	fields := strings.Split(scope, "/") // key, day, region, service and a suffix
	if err != nil || len(fields) != 5 {
		return errNoCredentials
	}
	again := &http.Request{Method: http.MethodPost, URL: new(*r.URL), Header: http.Header{}}
	for name := range strings.SplitSeq(signed, ";") {
		switch name {
		case "host":
		case "content-length":
			again.ContentLength = int64(len(r.Body))
		default:
			again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	keys := aws.Credentials{
		AccessKeyID: fields[0], SecretAccessKey: AWSSecret(fields[0]),
		SessionToken: r.Header.Get("X-Amz-Security-Token"),
	}
	sum := sha256.Sum256(r.Body)
	err = v4.NewSigner().SignHTTP(context.Background(), keys, again, hex.EncodeToString(sum[:]), "bedrock",
		fields[2], when)
	if err != nil || !strings.HasSuffix(again.Header.Get("Authorization"), "Signature="+signature) {
		return fmt.Errorf("%w: the signature that we calculated does not match", errNoCredentials)
	}
	return nil
}
