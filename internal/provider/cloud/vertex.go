package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/tasks"
	"archimedes/llm"
)

const (
	googleScope = "https://www.googleapis.com/auth/cloud-platform"
	googleLogin = `run "gcloud auth application-default login"`
	// fetchTimeout bounds a request for credentials.
	fetchTimeout = 30 * time.Second
)

type vertex struct {
	life   context.Context
	client *http.Client
	tokens cache[oauth2.TokenSource]
}

// googleFile is what is read here of a file of Application Default Credentials.
type googleFile struct {
	Type         google.CredentialsType `json:"type"`
	QuotaProject string                 `json:"quota_project_id"`
}

func (*vertex) Setup() Setup {
	return Setup{
		SignIn:    "your gcloud sign-in",
		Variables: ", or " + googleLogin + " and set GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION",
		WithoutKey: []Question{
			{Variable: "GOOGLE_CLOUD_PROJECT", Text: "Project id"},
			{Variable: "GOOGLE_CLOUD_LOCATION", Text: "Location, such as global or us-central1"},
		},
	}
}

func (*vertex) Detect(account Account) string {
	if account.googleProject() == "" || account.get("GOOGLE_CLOUD_LOCATION") == "" {
		return ""
	}
	if _, err := os.Stat(account.googleFile()); err != nil && !account.Chosen {
		return ""
	}
	return "Application Default Credentials"
}

func (v *vertex) Authorize(ctx context.Context, account Account, model *llm.Model, access *llm.Access) error {
	// The catalogue's address is a pattern. One from models.json is used as it is.
	usual := strings.Contains(model.BaseURL, "{location}")
	// Pi's files may hold one of its stand-ins for "no key".
	if access.Key != "" && access.Key != "gcp-vertex-credentials" && !strings.HasPrefix(access.Key, "<") {
		if usual {
			access.BaseURL = vertexHost("global")
		}
		return nil
	}
	location := strings.ToLower(account.get("GOOGLE_CLOUD_LOCATION"))
	if !isLabel(location) {
		return errors.New("GOOGLE_CLOUD_LOCATION must be a location such as global or us-central1")
	}
	if usual {
		project := url.PathEscape(account.googleProject())
		access.BaseURL = vertexHost(location) + "/v1/projects/" + project + "/locations/" + location
	}
	source, file, err := v.source(account)
	if err != nil {
		return err
	}
	token, err := tasks.Await(ctx, source.Token)
	if err != nil {
		return googleFailure(err)
	}
	access.Key, access.Bearer = token.AccessToken, true
	const quota = "GOOGLE_CLOUD_QUOTA_PROJECT"
	access.Env = access.Env.With(quota, cmp.Or(account.get(quota), file.QuotaProject))
	return nil
}

func vertexHost(location string) string {
	switch location {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	default:
		return "https://" + location + "-aiplatform.googleapis.com"
	}
}

// source reads the file each time, so that a new sign-in counts at once. The library's own search would read the
// process's environment, and end at the metadata address unasked.
func (v *vertex) source(account Account) (source oauth2.TokenSource, file googleFile, err error) {
	path := account.googleFile()
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && account.Chosen && account.get("GOOGLE_APPLICATION_CREDENTIALS") == "":
		source, err = v.tokens.get("", func() (oauth2.TokenSource, error) {
			return google.ComputeTokenSource("", googleScope), nil
		})
		return source, file, err
	case err != nil:
		return nil, file, fmt.Errorf("cannot read Google's credentials: %w", err)
	case jsonx.Unmarshal(data, &file) != nil || file.Type == "":
		return nil, file, fmt.Errorf("%s is no file of Google credentials: %s", path, googleLogin)
	}
	source, err = v.tokens.get(string(data), func() (oauth2.TokenSource, error) {
		client := *v.client
		client.Timeout = fetchTimeout
		ctx := context.WithValue(v.life, oauth2.HTTPClient, &client)
		credentials, err := google.CredentialsFromJSONWithType(ctx, data, file.Type, googleScope)
		if err != nil {
			return nil, fmt.Errorf("%s is not usable: %w", path, err)
		}
		return credentials.TokenSource, nil
	})
	return source, file, err
}

func googleFailure(err error) error {
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	_, unreachable := errors.AsType[*url.Error](err)
	if unreachable || refused && refusal.Response.StatusCode >= http.StatusInternalServerError {
		return &llm.Error{Fault: llm.Transient, Message: "cannot get a token from Google: " + err.Error(), Cause: err}
	}
	return fmt.Errorf("there is no token from Google: %s, or correct GOOGLE_APPLICATION_CREDENTIALS (%w)",
		googleLogin, err)
}

func (a Account) googleProject() string { return a.get("GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT") }

func (a Account) googleFile() string {
	if path := a.get("GOOGLE_APPLICATION_CREDENTIALS"); path != "" {
		return a.Env.Abs("", path)
	}
	parent := filepath.Join(a.Env.Home(), ".config")
	if runtime.GOOS == "windows" {
		parent = a.get("APPDATA")
	}
	dir := cmp.Or(a.get("CLOUDSDK_CONFIG"), filepath.Join(parent, "gcloud"))
	return filepath.Join(dir, "application_default_credentials.json")
}
