//go:build e2e

package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	bedrockModel = "amazon-bedrock/us.anthropic.claude-opus-5-5"
	vertexModel  = "google-vertex/gemini-4-argon"
	awsRole      = "arn:aws:iam::123456789012:role/coder"
)

// cloudWorld has the built-in clouds at the scripted server. Every service that hands out their credentials, the
// metadata addresses included, is a mock on loopback.
type cloudWorld struct {
	*world
	mock string

	mu    sync.Mutex
	asked []string
}

func newCloudWorld(t *testing.T) *cloudWorld {
	w := &cloudWorld{world: bareWorld(t)}
	mock := httptest.NewServer(http.HandlerFunc(w.grant))
	t.Cleanup(mock.Close)
	w.mock = mock.URL
	w.set("AWS_EC2_METADATA_SERVICE_ENDPOINT="+mock.URL, "GCE_METADATA_HOST="+mock.Listener.Addr().String(),
		"AWS_ENDPOINT_URL_STS="+mock.URL, "AWS_ENDPOINT_URL_SSO="+mock.URL, "HTTPS_PROXY="+mock.URL, "LLAMA_BASE_URL=")
	configured := object{"azure": object{"models": []object{{"id": "chat", "api": llm.OpenAICompletions}}}}
	for name, api := range map[string]llm.API{
		"amazon-bedrock": llm.BedrockConverse, "google-vertex": llm.GoogleVertex, "mistral": llm.MistralConversations,
	} {
		configured[name] = object{"baseUrl": w.model.BaseURL(api)}
	}
	w.writeJSON(filepath.Join(w.agentDir, "models.json"), object{"providers": configured})
	return w
}

func (w *cloudWorld) set(variables ...string) { w.env = append(w.env, variables...) }

func (w *cloudWorld) atHome(path, content string) string {
	return w.write(filepath.Join(w.home, path), content)
}

// services returns the names of those that were asked, in order.
func (w *cloudWorld) services() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(w.asked, " ")
}

// awsKeys are credentials whose key id names the service that gave them.
func awsKeys(service string) object {
	token := "session-token-of-" + service
	return object{
		"Version": 1, "Code": "Success", "AccessKeyId": service, "SecretAccessKey": scripted.AWSSecret(service),
		"Token": token, "SessionToken": token, "Expiration": time.Now().Add(time.Hour).UTC().Format(time.RFC3339),
	}
}

func (w *cloudWorld) grant(out http.ResponseWriter, r *http.Request) {
	service, answer := answerAsCloud(r)
	w.mu.Lock()
	w.asked = append(w.asked, service)
	w.mu.Unlock()
	out.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
	text, isText := answer.(string)
	if !isText {
		out.Header().Set("Content-Type", "application/json")
		text = string(jsonx.MustMarshal(answer))
	}
	if service == "refused" {
		out.Header().Set("X-Amzn-Errortype", "UnauthorizedException")
		out.WriteHeader(http.StatusUnauthorized)
	}
	_, _ = io.WriteString(out, text)
}

func answerAsCloud(r *http.Request) (service string, answer any) {
	googleToken := func(service string) (string, any) {
		return service, object{"access_token": "token-of-" + service, "token_type": "Bearer", "expires_in": 3600}
	}
	switch path, action := r.URL.Path, r.FormValue("Action"); {
	case action == "AssumeRole" && r.Header.Get("Authorization") != "" || r.FormValue("WebIdentityToken") == "identity":
		var fields strings.Builder
		for name, value := range awsKeys(action) {
			fmt.Fprintf(&fields, "<%s>%v</%[1]s>", name, value)
		}
		const form = "<%sResponse><%[1]sResult><Credentials>%s</Credentials></%[1]sResult></%[1]sResponse>"
		return action, fmt.Sprintf(form, action, &fields)
	case path == "/federation/credentials" && r.Header.Get("X-Amz-Sso_bearer_token") == "valid":
		return "sso", object{"roleCredentials": object{
			"accessKeyId": "sso", "secretAccessKey": scripted.AWSSecret("sso"), "sessionToken": "session-token-of-sso",
			"expiration": time.Now().Add(time.Hour).UnixMilli(),
		}}
	case path == "/container":
		return "container", awsKeys("container")
	case path == "/latest/api/token", strings.HasSuffix(path, "/security-credentials/"):
		return "ec2", "coder"
	case strings.HasSuffix(path, "/security-credentials/coder"):
		return "ec2", awsKeys("ec2")
	case r.FormValue("refresh_token") == "valid":
		return googleToken("gcloud")
	case r.FormValue("assertion") != "":
		return googleToken("service-account")
	case strings.HasPrefix(path, "/computeMetadata/") && r.Header.Get("Metadata-Flavor") == "Google":
		return googleToken("gce")
	}
	return "refused", object{"error": "invalid_grant", "message": "Session token not found or invalid"}
}

// useATool has a model call a tool, and returns the second request.
func (w *cloudWorld) useATool(model string) scripted.Request {
	w.t.Helper()
	w.model.Play(scripted.Step{Thinking: "hm", Calls: []scripted.Call{{Name: "bash", Args: object{"command": "true"}}}}, say("Fine."))
	require.Equal(w.t, "Fine.\n", w.succeed("-p", "--model", model, "hi"))
	return w.lastRequest()
}

func (w *cloudWorld) login(provider, answers string) {
	w.t.Helper()
	got := w.pipe(archimedes, answers, "auth", "login", provider)
	require.Zero(w.t, got.code, got.stderr)
}

// loginWithoutKey answers each question at a terminal.
func (w *cloudWorld) loginWithoutKey(provider string, questionsAndAnswers ...string) {
	login := w.converse(archimedes, "auth", "login", provider)
	for pair := range slices.Chunk(append([]string{"or nothing, to use your", ""}, questionsAndAnswers...), 2) {
		login.await(pair[0] + ".*: ")
		login.answer(pair[1] + "\r")
	}
	login.await("Saved the set-up for")
	require.NoError(w.t, login.cmd.Wait())
}

func (w *cloudWorld) failure(args ...string) string {
	w.t.Helper()
	got := w.run(args...)
	require.NotZero(w.t, got.code, got.stdout)
	return got.stdout + got.stderr
}

func (w *cloudWorld) signInToSSO(token string, left time.Duration) {
	w.set("AWS_PROFILE=work")
	w.atHome(".aws/config", "[profile work]\nsso_session = firm\nsso_account_id = 123456789012\nsso_role_name = coder\n"+
		"[sso-session firm]\nsso_region = us-east-1\nsso_start_url = https://firm.test/start\n")
	w.writeJSON(filepath.Join(w.home, fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("firm")))),
		object{"accessToken": token, "expiresAt": time.Now().Add(left).UTC().Format(time.RFC3339)})
}

func (w *cloudWorld) signInToGcloud(refreshToken string) {
	w.writeJSON(filepath.Join(w.home, ".config/gcloud/application_default_credentials.json"), object{
		"type": "authorized_user", "refresh_token": refreshToken, "token_uri": w.mock + "/token", "quota_project_id": "payer",
	})
}

func awsProfile(name, keyID string) string {
	return fmt.Sprintf("[%s]\naws_access_key_id = %s\naws_secret_access_key = %s\n", name, keyID, scripted.AWSSecret(keyID))
}

func TestEachAWSSignInSignsRequestsAndIsFetchedOnce(t *testing.T) {
	t.Parallel()
	process := func(w *cloudWorld) string {
		// It must get neither our stdin nor our stderr.
		return "credential_process = cat; echo noise >&2; cat " + w.atHome("keys.json", string(jsonx.MustMarshal(awsKeys("process")))) + "\n"
	}
	for name, test := range map[string]struct {
		setUp           func(*cloudWorld)
		signer, fetched string
	}{
		"keys": {func(w *cloudWorld) {
			w.set("AWS_ACCESS_KEY_ID=env", "AWS_SECRET_ACCESS_KEY="+scripted.AWSSecret("env"), "AWS_REGION=eu-west-1")
		}, `env/\d+/eu-west-1`, ""},
		"a saved profile before keys": {func(w *cloudWorld) {
			w.set("AWS_ACCESS_KEY_ID=env", "AWS_SECRET_ACCESS_KEY=wrong")
			w.atHome(".aws/credentials", awsProfile("work", "saved"))
			w.atHome(".aws/config", "[profile work]\nregion = ap-south-1\ndefaults_mode = auto\n")
			w.loginWithoutKey("amazon-bedrock", "AWS profile", "work", "Region", "")
		}, `saved/\d+/ap-south-1`, ""},
		"a role": {func(w *cloudWorld) {
			w.set("AWS_PROFILE=work")
			w.atHome(".aws/credentials", awsProfile("base", "base"))
			w.atHome(".aws/config", "[profile work]\nsource_profile = base\nrole_arn = "+awsRole)
		}, "AssumeRole/", "AssumeRole"},
		"a process": {func(w *cloudWorld) {
			w.set("AWS_PROFILE=work")
			w.atHome(".aws/config", "[profile work]\n"+process(w))
		}, "process/", ""},
		"a role from a process": {func(w *cloudWorld) {
			w.set("AWS_PROFILE=work")
			w.atHome(".aws/config", "[profile base]\n"+process(w)+"[profile work]\nsource_profile = base\nrole_arn = "+awsRole)
		}, "AssumeRole/", "AssumeRole"},
		"SSO": {func(w *cloudWorld) { w.signInToSSO("valid", time.Hour) }, "sso/", "sso"},
		"a web identity": {func(w *cloudWorld) {
			w.set("AWS_WEB_IDENTITY_TOKEN_FILE="+w.atHome("token", "identity"), "AWS_ROLE_ARN="+awsRole)
		}, "AssumeRoleWithWebIdentity/", "AssumeRoleWithWebIdentity"},
		"a container": {func(w *cloudWorld) { w.set("AWS_CONTAINER_CREDENTIALS_FULL_URI=" + w.mock + "/container") }, "container/", "container"},
		"an instance": {func(w *cloudWorld) { w.loginWithoutKey("amazon-bedrock", "AWS profile", "", "Region", "") }, "ec2/", "ec2 ec2 ec2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCloudWorld(t)
			test.setUp(w)
			assert.Regexp(t, "^AWS4-HMAC-SHA256 Credential="+test.signer, w.useATool(bedrockModel).Header.Get("Authorization"))
			assert.Equal(t, test.fetched, w.services())
		})
	}
}

func TestPiAndWeSignTheSamePathForAnARN(t *testing.T) {
	const arn = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-opus-5-5"
	w := newCloudWorld(t)
	w.set("AWS_ACCESS_KEY_ID=env", "AWS_SECRET_ACCESS_KEY="+scripted.AWSSecret("env"), "AWS_BEDROCK_FORCE_HTTP1=1")
	for _, agent := range []program{pi, archimedes} {
		assert.Equal(t, "done\n", w.answerOf(agent, "--provider", "amazon-bedrock", "--model", arn, "hi"))
		assert.Equal(t, arn, w.lastRequest().Model)
		assert.Contains(t, w.lastRequest().Header.Get("Authorization"), "/eu-west-1/bedrock/")
	}
	assert.Equal(t, w.conversation()[0].URL.RawPath, w.conversation()[1].URL.RawPath)
}

func TestAFailedAWSSignInSaysWhatToDoAndShowsNoSecret(t *testing.T) {
	w := newCloudWorld(t)
	ask := func() string { return w.failure("-p", "--model", bedrockModel, "hi") }
	assert.Contains(t, ask(), "AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or AWS_ACCESS_KEY_ID")

	const advice = `the AWS SSO session has expired: run "aws sso login --profile work"`
	w.signInToSSO("valid", -time.Hour)
	assert.Contains(t, ask(), advice)
	w.signInToSSO("revoked", time.Hour)
	assert.Contains(t, w.failure("auth", "check", "--provider", "amazon-bedrock"), advice)

	w.signInToSSO("valid", time.Hour)
	w.model.Play(scripted.Step{Status: 403, Body: `{"message":"It should have been 'x-amz-security-token:session-token-of-sso\n'"}`})
	assert.Contains(t, ask(), "x-amz-security-token:[redacted]")

	w.atHome(".aws/config", "[profile work]\ncredential_process = echo half-a-secret\n")
	said := ask()
	assert.Contains(t, said, "the credential_process failed")
	assert.NotContains(t, said, "half-a-secret")
}

func TestCloudCredentialsThatServeOtherWorkAreLeftAlone(t *testing.T) {
	w := newCloudWorld(t)
	w.atHome(".aws/config", "[profile other]\nregion = us-east-1\n")
	w.signInToGcloud("valid")
	w.set("AWS_PROFILE=other", "GOOGLE_CLOUD_PROJECT=p", "GOOGLE_CLOUD_LOCATION=global", "MISTRAL_API_KEY=key")
	assert.Equal(t, "done\n", w.succeed("-p", "hi"))
	assert.Equal(t, llm.MistralConversations, w.lastRequest().API)
	assert.Contains(t, w.run("doctor").stdout, "not tried")
	assert.Contains(t, w.failure("-p", "--model", bedrockModel, "hi"), "an EC2 instance's role is used only after")
	assert.Empty(t, w.services())
}

func TestEachGoogleSignInGivesATokenThatIsFetchedOnce(t *testing.T) {
	t.Parallel()
	located := []string{"GOOGLE_CLOUD_PROJECT=p", "GOOGLE_CLOUD_LOCATION=global"}
	for service, setUp := range map[string]func(*cloudWorld){
		"gcloud": func(w *cloudWorld) {
			w.set(located...)
			w.signInToGcloud("revoked")
			assert.Contains(t, w.failure("-p", "--model", vertexModel, "hi"), "gcloud auth application-default login")
			w.signInToGcloud("valid")
		},
		"service-account": func(w *cloudWorld) {
			key, err := rsa.GenerateKey(rand.Reader, 1024)
			require.NoError(t, err)
			w.writeJSON("key.json", object{
				"type": "service_account", "client_email": "coder@p.test", "token_uri": w.mock + "/token",
				"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
			})
			w.set(append(located, "GOOGLE_APPLICATION_CREDENTIALS="+w.path("key.json"))...)
		},
		"gce": func(w *cloudWorld) { w.loginWithoutKey("google-vertex", "Project", "p", "Location", "global") },
	} {
		t.Run(service, func(t *testing.T) {
			w := newCloudWorld(t)
			setUp(w)
			header := w.useATool(vertexModel).Header
			assert.Equal(t, "Bearer token-of-"+service, header.Get("Authorization"))
			assert.Equal(t, service == "gcloud", header.Get("X-Goog-User-Project") == "payer")
			assert.Equal(t, service, strings.TrimPrefix(w.services(), "refused "))
		})
	}
}

func TestEachCloudTakesASavedKey(t *testing.T) {
	w := newCloudWorld(t)
	assert.Contains(t, w.failure("auth", "login", "amazon-bedrock"), "no key was given")
	w.login("azure", "the-key\n")
	assert.Contains(t, w.failure("auth", "check", "--provider", "azure"), "AZURE_OPENAI_RESOURCE_NAME")
	assert.Contains(t, w.failure("-p", "--model", "azure-openai-responses/gpt-6.2-sol", "hi"), `now called "azure"`)

	w.set("AZURE_OPENAI_DEPLOYMENT_NAME_MAP=gpt-6.2-sol=ours,chat=theirs")
	for _, test := range []struct{ model, more, header, asked string }{
		{bedrockModel, "", "Authorization", "us.anthropic.claude-opus-5-5"},
		{vertexModel, "", "X-Goog-Api-Key", "gemini-4-argon"},
		{"azure/gpt-6.2-sol", w.model.BaseURL(llm.AzureResponses), "Api-Key", "ours"},
		{"azure/chat", w.model.BaseURL(llm.AzureResponses), "Authorization", "theirs"},
		{"mistral/mistral-medium-latest", "", "Authorization", "mistral-medium-latest"},
	} {
		provider, _, _ := strings.Cut(test.model, "/")
		w.login(provider, "the-key\n"+test.more)
		assert.Equal(t, "ready\n", w.succeed("auth", "check", "--provider", provider))
		request := w.useATool(test.model)
		assert.Equal(t, "the-key", strings.TrimPrefix(request.Header.Get(test.header), "Bearer "))
		assert.Equal(t, test.asked, request.Model)
	}
	assert.Empty(t, w.services())
}
