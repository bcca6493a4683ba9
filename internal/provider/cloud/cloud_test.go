package cloud_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/cloud"
	"archimedes/internal/sys/environ"
	"archimedes/llm"
)

// tokenServer stands in for the whole network, and counts the tokens that it grants.
type tokenServer struct{ granted int }

func (s *tokenServer) RoundTrip(*http.Request) (*http.Response, error) {
	s.granted++
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", "application/json")
	_, _ = answer.WriteString(`{"access_token":"token","expires_in":3600}`)
	return answer.Result(), nil
}

type machine struct {
	t      *testing.T
	home   string
	server *tokenServer
	clouds *cloud.Clouds
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, home: t.TempDir(), server: &tokenServer{}}
	m.clouds = cloud.New(t.Context(), &http.Client{Transport: m.server})
	return m
}

func (m *machine) write(path, content string) {
	path = filepath.Join(m.home, path)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(m.t, os.WriteFile(path, []byte(content), 0o600))
}

func (m *machine) account(variables string) cloud.Account {
	env := append(environ.Env{"HOME=" + m.home, "AWS_EC2_METADATA_DISABLED=true"}, strings.Fields(variables)...)
	return cloud.Account{Env: env}
}

func (m *machine) admit(model llm.Model, key, variables string) (llm.Access, error) {
	account := m.account(variables)
	access := llm.Access{Key: key, Headers: http.Header{}, Env: account.Env}
	err := m.clouds.Of(model.Provider, model.API).Authorize(m.t.Context(), account, &model, &access)
	return access, err
}

func TestBedrocksRegionIsChosenInOrder(t *testing.T) {
	m := newMachine(t)
	m.write(".aws/config", "[default]\nregion = sa-east-1\n[profile work]\nregion = ap-south-1\n[profile bare]\n")
	const (
		listed  = "https://bedrock-runtime.eu-central-1.amazonaws.com"
		private = "https://vpce-1.bedrock-runtime.eu-west-3.vpce.amazonaws.com"
	)
	public := func(region string) string { return "https://bedrock-runtime." + region + ".amazonaws.com" }
	for _, test := range []struct{ id, base, variables, region, address string }{
		{"m", listed, "", "eu-central-1", listed},
		{"m", listed, "AWS_PROFILE=bare", "eu-central-1", listed},
		{"m", listed, "AWS_PROFILE=work", "ap-south-1", public("ap-south-1")},
		{"m", listed, "AWS_PROFILE=work AWS_DEFAULT_REGION=cn-north-1", "cn-north-1", public("cn-north-1") + ".cn"},
		{"m", listed, "AWS_DEFAULT_REGION=us-east-2 AWS_REGION=us-west-2", "us-west-2", public("us-west-2")},
		{
			"arn:aws:bedrock:ca-west-1:1:inference-profile/m", listed, "AWS_REGION=us-west-2", "ca-west-1",
			public("ca-west-1"),
		},
		{
			"m", listed, "AWS_USE_FIPS_ENDPOINT=true", "eu-central-1",
			"https://bedrock-runtime-fips.eu-central-1.amazonaws.com",
		},
		{"m", listed, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME=https://own.test", "eu-central-1", "https://own.test"},
		{"m", private, "AWS_REGION=us-west-2", "eu-west-3", private},
		{"m", "https://gateway.test", "", "us-east-1", "https://gateway.test"},
	} {
		access, err := m.admit(llm.Model{ID: test.id, API: llm.BedrockConverse, BaseURL: test.base}, "key",
			test.variables)
		require.NoError(t, err)
		assert.Equal(t, []string{test.region, test.address}, []string{
			access.Env.Get("AWS_REGION"), access.BaseURL,
		}, test)
	}
	_, err := m.admit(llm.Model{API: llm.BedrockConverse, BaseURL: listed}, "key", "AWS_REGION=other.test/")
	assert.ErrorContains(t, err, "no AWS region")
}

func TestARewrittenAWSFileCountsAtOnce(t *testing.T) {
	m := newMachine(t)
	t.Setenv("AWS_CA_BUNDLE", "") // The SDK reads the process's environment too.
	for _, token := range []string{"first", "the-second"} {
		m.write(".aws/credentials", "[work]\naws_access_key_id=a\naws_secret_access_key=b\naws_session_token="+token)
		access, err := m.admit(llm.Model{API: llm.BedrockConverse}, "", "AWS_PROFILE=work")
		require.NoError(t, err)
		assert.Equal(t, token, access.Headers.Get("X-Amz-Security-Token"))
	}
}

func TestVertexIsReachedAtItsLocationWithOneToken(t *testing.T) {
	m := newMachine(t)
	m.write("gcloud/application_default_credentials.json", `{"type":"authorized_user","refresh_token":"r"}`)
	model := llm.Model{API: llm.GoogleVertex, BaseURL: "https://{location}-aiplatform.googleapis.com"}
	variables := "CLOUDSDK_CONFIG=" + filepath.Join(m.home, "gcloud") + " GCLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION="
	for location, host := range map[string]string{
		"global": "aiplatform", "eu": "aiplatform.eu.rep", "us-east5": "us-east5-aiplatform",
	} {
		access, err := m.admit(model, "", variables+location)
		require.NoError(t, err)
		assert.Equal(t, "https://"+host+".googleapis.com/v1/projects/p/locations/"+location, access.BaseURL)
		assert.Equal(t, "token", access.Key)
	}
	assert.Equal(t, 1, m.server.granted)

	access, err := m.admit(model, "key", variables+"eu")
	require.NoError(t, err)
	assert.Equal(t, "https://aiplatform.googleapis.com", access.BaseURL)
	_, err = m.admit(model, "", variables+"other.test/")
	assert.ErrorContains(t, err, "GOOGLE_CLOUD_LOCATION")
}

func TestAzureTakesAnEndpointAsThePortalShowsIt(t *testing.T) {
	m := newMachine(t)
	model := llm.Model{ID: "gpt-6", Provider: "azure", API: llm.OpenAICompletions}
	for variables, want := range map[string]string{
		"AZURE_OPENAI_RESOURCE_NAME=ours": "https://ours.openai.azure.com/openai/v1",
		"AZURE_OPENAI_RESOURCE_NAME=ours AZURE_OPENAI_BASE_URL=https://a.openai.azure.com/":    "https://a.openai.azure.com/openai/v1",
		"AZURE_OPENAI_BASE_URL=https://a.services.ai.azure.com/openai/responses?api-version=1": "https://a.services.ai.azure.com/openai/v1",
		"AZURE_OPENAI_BASE_URL=https://gateway.test/openai":                                    "https://gateway.test/openai",
	} {
		access, err := m.admit(model, "key",
			variables+" AZURE_OPENAI_DEPLOYMENT_NAME_MAP=gpt-6-mini=small,gpt-6=large,")
		require.NoError(t, err)
		assert.Equal(t, []string{want, "large"}, []string{access.BaseURL, access.Deployment})
	}
	for _, variables := range []string{
		"", "AZURE_OPENAI_BASE_URL=ours", "AZURE_OPENAI_RESOURCE_NAME=https://ours.openai.azure.com",
	} {
		_, err := m.admit(model, "key", variables)
		assert.ErrorContains(t, err, "AZURE_OPENAI_BASE_URL")
	}
}

func TestTheFilesOfACloudsToolsAloneAreNoCredentials(t *testing.T) {
	m := newMachine(t)
	m.write(".aws/credentials", "[default]\naws_access_key_id=a\naws_secret_access_key=b\n")
	bedrock, vertex := m.clouds.Of("", llm.BedrockConverse), m.clouds.Of("", llm.GoogleVertex)
	assert.Empty(t, bedrock.Detect(m.account("AWS_REGION=us-east-1 AWS_ACCESS_KEY_ID=a")))
	assert.Equal(t, "AWS_PROFILE", bedrock.Detect(m.account("AWS_PROFILE=default")))

	const located = "GOOGLE_CLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION=global GOOGLE_APPLICATION_CREDENTIALS=~/key.json"
	assert.Empty(t, vertex.Detect(m.account(located)))
	m.write("key.json", "{}")
	assert.Empty(t, vertex.Detect(m.account("GOOGLE_APPLICATION_CREDENTIALS=~/key.json")))
	assert.NotEmpty(t, vertex.Detect(m.account(located)))
}
