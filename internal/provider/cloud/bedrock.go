package cloud

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"archimedes/llm"
)

const (
	defaultRegion = "us-east-1"
	// skipAuth is for a gateway that signs requests itself.
	skipAuth = "AWS_BEDROCK_SKIP_AUTH"
)

type bedrock struct {
	client *http.Client
	chains cache[aws.CredentialsProvider]
}

func (*bedrock) Setup() Setup {
	region := Question{Variable: "AWS_REGION", Text: "Region (or nothing, for the usual one)", Optional: true}
	profile := Question{Variable: "AWS_PROFILE", Text: "AWS profile (or nothing, for the default)", Optional: true}
	return Setup{
		SignIn: "your AWS sign-in", Variables: ", AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
		WithKey: []Question{region}, WithoutKey: []Question{profile, region},
	}
}

func (*bedrock) Detect(account Account) string {
	switch {
	case account.get(skipAuth) == "1":
		return skipAuth
	case account.awsKeys().HasKeys():
		return "AWS_ACCESS_KEY_ID"
	}
	for _, name := range []string{
		"AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
	} {
		if account.get(name) != "" {
			return name
		}
	}
	if account.Chosen {
		return "AWS's default credentials"
	}
	return ""
}

func (b *bedrock) Authorize(ctx context.Context, account Account, model *llm.Model, access *llm.Access) error {
	region, address := bedrockEndpoint(ctx, account, model)
	if !isLabel(region) {
		return fmt.Errorf("%q is no AWS region: set AWS_REGION to one such as %s", region, defaultRegion)
	}
	access.BaseURL, access.Env = address, access.Env.With("AWS_REGION", region)
	if access.Key != "" || account.get(skipAuth) == "1" {
		return nil
	}
	keys, err := b.credentials(ctx, account, region)
	if err != nil {
		return err
	}
	if keys.SessionToken != "" {
		// The signer would add it, but what is among these headers is kept out of messages. AWS quotes it in one.
		access.Headers.Set("X-Amz-Security-Token", keys.SessionToken)
	}
	access.Sign = func(post *http.Request, body io.Reader) error {
		hash := sha256.New()
		if _, err := io.Copy(hash, body); err != nil {
			return err
		}
		sum := hex.EncodeToString(hash.Sum(nil))
		return v4.NewSigner().SignHTTP(post.Context(), keys, post, sum, "bedrock", region, time.Now())
	}
	return nil
}

// bedrockEndpoint moves a public endpoint to the account's region. Any other address stays.
func bedrockEndpoint(ctx context.Context, account Account, model *llm.Model) (region, address string) {
	service, hostRegion, public := readBedrockHost(model.BaseURL)
	resource, _ := arn.Parse(model.ID) // empty for a plain id
	region = cmp.Or(resource.Region, account.get("AWS_REGION", "AWS_DEFAULT_REGION"))
	if region == "" && account.get("AWS_PROFILE") != "" {
		region = account.awsProfile(ctx).Region
	}
	region = cmp.Or(region, hostRegion, defaultRegion)
	if !public {
		return cmp.Or(hostRegion, region), model.BaseURL
	}
	if strings.EqualFold(account.get("AWS_USE_FIPS_ENDPOINT"), "true") {
		service = "bedrock-runtime-fips"
	}
	address = "https://" + service + "." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		address += ".cn"
	}
	return region, cmp.Or(account.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME"), address)
}

// readBedrockHost reads SERVICE.REGION.amazonaws.com, which is public, and ID.SERVICE.REGION.vpce.amazonaws.com.
func readBedrockHost(address string) (service, region string, public bool) {
	endpoint, err := url.Parse(address)
	if err != nil {
		return "", "", false
	}
	host, ofAWS := strings.CutSuffix(strings.TrimSuffix(endpoint.Hostname(), ".cn"), ".amazonaws.com")
	labels := strings.Split(host, ".")
	for i, label := range labels[:len(labels)-1] {
		if ofAWS && strings.HasPrefix(label, "bedrock-runtime") {
			return label, labels[i+1], len(labels) == 2
		}
	}
	return "", "", false
}
