package cloud

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"archimedes/llm"
)

const (
	// renewEarly keeps credentials from ending between their use and the request's arrival.
	renewEarly = time.Minute
	// chainTimeout leaves a credential_process time to have a person touch a key.
	chainTimeout = 2 * time.Minute
)

// credentials follows the SDK's order, except that a profile in auth.json outranks keys in the environment.
func (b *bedrock) credentials(ctx context.Context, account Account, region string) (aws.Credentials, error) {
	if keys := account.awsKeys(); keys.HasKeys() {
		return *keys, nil
	}
	// Tools that sign in rewrite these files while we run.
	configFile, credentialsFile := account.awsFiles()
	madeFrom := fmt.Sprint(account, region, revision(configFile), revision(credentialsFile))
	chain, err := b.chains.get(madeFrom, func() (aws.CredentialsProvider, error) {
		return b.newChain(context.WithoutCancel(ctx), account, region)
	})
	if err != nil {
		return aws.Credentials{}, awsFailure(account, err)
	}
	ctx, cancel := context.WithTimeout(ctx, chainTimeout)
	defer cancel()
	keys, err := chain.Retrieve(ctx)
	if err != nil {
		// A chain remembers a refusal for a while, and the person may be about to sign in.
		b.chains.sources.Delete(madeFrom)
		return keys, awsFailure(account, err)
	}
	return keys, nil
}

func (b *bedrock) newChain(ctx context.Context, account Account, region string) (aws.CredentialsProvider, error) {
	configFile, credentialsFile := account.awsFiles()
	profile := account.awsProfile(ctx)
	early := func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewEarly }
	var endsInProcess, endsInInstance bool
	options := []func(*config.LoadOptions) error{
		config.WithRegion(region),
		config.WithSharedConfigFiles([]string{configFile}),
		config.WithSharedCredentialsFiles([]string{credentialsFile}),
		config.WithCredentialsCacheOptions(early), config.WithLogger(logging.Nop{}),
		config.WithDefaultsMode(aws.DefaultsModeStandard), // The mode "auto" asks the metadata address.
		config.WithProcessCredentialOptions(func(*processcreds.Options) { endsInProcess = true }),
		config.WithEC2RoleCredentialOptions(func(o *ec2rolecreds.Options) {
			endsInInstance, o.Client = true, account.instance(profile)
		}),
	}
	// A profile that is passed outranks a web identity, which one in the environment must not.
	if account.Stored["AWS_PROFILE"] != "" || account.get("AWS_WEB_IDENTITY_TOKEN_FILE") == "" {
		options = append(options, config.WithSharedConfigProfile(account.get("AWS_PROFILE")))
	}
	// The SDK can add certificates only to a client of its own.
	if account.get("AWS_CA_BUNDLE") == "" && profile.CustomCABundle == "" {
		options = append(options, config.WithHTTPClient(b.client))
	}
	switch settings, err := config.LoadDefaultConfig(ctx, options...); {
	case err != nil:
		return nil, err
	case endsInInstance && !account.Chosen && root(&profile).CredentialSource == "":
		return nil, errors.New(
			`the profile has none, and an EC2 instance's role is used only after "archimedes auth login"`,
		)
	case endsInProcess:
		return aws.NewCredentialsCache(account.fromProcess(settings, &profile), early), nil
	default:
		return settings.Credentials, nil
	}
}

// instance returns a client of EC2's metadata service, which no proxy can reach.
func (a Account) instance(profile config.SharedConfig) *imds.Client {
	options := imds.Options{
		Endpoint:   cmp.Or(a.get("AWS_EC2_METADATA_SERVICE_ENDPOINT"), profile.EC2IMDSEndpoint),
		HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Second},
	}
	if strings.EqualFold(a.get("AWS_EC2_METADATA_DISABLED"), "true") {
		options.ClientEnableState = imds.ClientDisabled
	}
	return imds.New(options)
}

// root returns the profile that supplies the credentials with which a profile's roles are assumed.
func root(profile *config.SharedConfig) *config.SharedConfig {
	for profile.Source != nil {
		profile = profile.Source
	}
	return profile
}

// fromProcess builds the SDK's chain anew round a credential_process of our own making.
func (a Account) fromProcess(settings aws.Config, profile *config.SharedConfig) aws.CredentialsProvider {
	if profile.Source != nil {
		settings.Credentials = a.fromProcess(settings, profile.Source)
	} else {
		settings.Credentials = a.process(profile.CredentialProcess)
	}
	if profile.RoleARN == "" {
		return settings.Credentials
	}
	return stscreds.NewAssumeRoleProvider(sts.NewFromConfig(settings), profile.RoleARN,
		func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.Duration = profile.RoleSessionName, aws.ToDuration(profile.RoleDurationSeconds)
			if profile.ExternalID != "" {
				o.ExternalID = &profile.ExternalID
			}
		})
}

// process runs a credential_process. The SDK would hand it our stdin and stderr, which carry a protocol or a screen,
// and would quote its output in an error.
func (a Account) process(command string) aws.CredentialsProviderFunc {
	return func(ctx context.Context) (aws.Credentials, error) {
		var complaint bytes.Buffer
		build := func(ctx context.Context) (*exec.Cmd, error) {
			cmd, err := processcreds.DefaultNewCommandBuilder{Args: []string{command}}.NewCommand(ctx)
			if err == nil {
				cmd.Env = a.Env
				cmd.Stdin = nil
				cmd.Stderr = &complaint
				cmd.WaitDelay = time.Second
			}
			return cmd, err
		}
		keys, err := processcreds.NewProviderCommand(processcreds.NewCommandBuilderFunc(build)).Retrieve(ctx)
		if err != nil {
			why := cmp.Or(strings.Join(strings.Fields(complaint.String()), " "),
				"it printed no credentials in AWS's format")
			return keys, fmt.Errorf("the credential_process failed: %.500s", why)
		}
		return keys, nil
	}
}

func awsFailure(account Account, err error) error {
	name := account.awsProfileName()
	_, lapsed := errors.AsType[*ssocreds.InvalidTokenError](err)
	_, expired := errors.AsType[*ssocreds.TokenExpiredError](err)
	_, unreachable := errors.AsType[*smithyhttp.RequestSendError](err)
	refusal, refused := errors.AsType[smithy.APIError](err)
	switch {
	case lapsed || expired || refused && slices.Contains(ssoRefusals(), refusal.ErrorCode()):
		return fmt.Errorf(`the AWS SSO session has expired: run "aws sso login --profile %s"`, name)
	case unreachable && !strings.Contains(err.Error(), "EC2 IMDS"): // Off EC2, no retry reaches that.
		return &llm.Error{Fault: llm.Transient, Message: "cannot get credentials from AWS: " + err.Error(), Cause: err}
	}
	return fmt.Errorf("there are no AWS credentials for the profile %q: %w", name, err)
}

func ssoRefusals() []string {
	return []string{"UnauthorizedException", "InvalidGrantException", "InvalidClientException"}
}

func (a Account) awsKeys() *aws.Credentials {
	if a.Stored["AWS_PROFILE"] != "" {
		return &aws.Credentials{}
	}
	keys := &aws.Credentials{AccessKeyID: a.get("AWS_ACCESS_KEY_ID"), SecretAccessKey: a.get("AWS_SECRET_ACCESS_KEY")}
	// A token in the environment does not belong to keys in auth.json.
	if a.Stored["AWS_ACCESS_KEY_ID"] == "" || a.Stored["AWS_SESSION_TOKEN"] != "" {
		keys.SessionToken = a.get("AWS_SESSION_TOKEN")
	}
	return keys
}

func (a Account) awsFiles() (configFile, credentialsFile string) {
	path := func(variable, name string) string {
		return a.Env.Abs("", cmp.Or(a.get(variable), filepath.Join("~", ".aws", name)))
	}
	return path("AWS_CONFIG_FILE", "config"), path("AWS_SHARED_CREDENTIALS_FILE", "credentials")
}

func (a Account) awsProfileName() string { return cmp.Or(a.get("AWS_PROFILE"), "default") }

// awsProfile is empty for a profile that cannot be read. The chain says why, if it needs the profile.
func (a Account) awsProfile(ctx context.Context) config.SharedConfig {
	configFile, credentialsFile := a.awsFiles()
	profile, _ := config.LoadSharedConfigProfile(ctx, a.awsProfileName(), func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = []string{configFile}, []string{credentialsFile}
	})
	return profile
}

// revision changes when a file does.
func revision(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.ModTime(), info.Size())
}
