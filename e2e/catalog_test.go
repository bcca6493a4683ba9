//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/catalog"
	"archimedes/llm"
)

// nextRelease packs the data of the Pi that is installed as a newer release, in which xAI has one more model.
func (w *world) nextRelease() []byte {
	dir := installed(w.t, "../.tools/pi/node_modules/"+catalog.PackageName+"/dist/providers/data")
	files := map[string]any{}
	names, err := fs.Glob(os.DirFS(dir), "*.json")
	require.NoError(w.t, err)
	for _, name := range names {
		files["dist/providers/data/"+name] = json.RawMessage(w.read(filepath.Join(dir, name)))
	}
	files["package.json"] = object{"name": catalog.PackageName, "version": "99.0.0", "scripts": object{
		"prepack": "touch " + w.path("ran"), "prepare": "touch " + w.path("ran"),
	}}
	files["dist/providers/data/.manifest.json"] = object{"generatedAt": catalog.Open(w.home).Release().Date.Add(time.Hour)}
	files["dist/providers/data/xai.json"] = object{"openai-responses": object{"chat:grok-99": object{
		"id": "grok-99", "provider": "xai", "api": "openai-responses", "baseUrl": "https://api.x.ai/v1",
		"contextWindow": 77_000, "maxTokens": 7000, "input": []string{"text"}, "headers": object{"User-Agent": "another"},
	}}}

	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	for name, value := range files {
		content, err := json.Marshal(value)
		require.NoError(w.t, err)
		require.NoError(w.t, entries.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))}))
		_, err = entries.Write(content)
		require.NoError(w.t, err)
	}
	require.NoError(w.t, entries.Close())
	require.NoError(w.t, zipped.Close())
	return archive.Bytes()
}

// startRegistry serves a release as an npm registry does, and counts the requests.
func (w *world) startRegistry(archive []byte) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	digest := sha512.Sum512(archive)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/release.tgz":
			_, _ = out.Write(archive)
		case "/" + catalog.PackageName:
			_ = json.NewEncoder(out).Encode(object{
				"name": catalog.PackageName, "dist-tags": object{"latest": "99.0.0"},
				"versions": object{"99.0.0": object{"name": catalog.PackageName, "version": "99.0.0", "dist": object{
					"tarball": "http://" + r.Host + "/release.tgz", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(digest[:]),
				}}},
			})
		default:
			http.NotFound(out, r)
		}
	}))
	w.t.Cleanup(server.Close)
	return server.URL, requests
}

func TestModelsUpdateFetchesWithTheUsersNPM(t *testing.T) {
	w := bareWorld(t)
	registry, requests := w.startRegistry(w.nextRelease())
	w.write(filepath.Join(w.home, ".npmrc"), "registry="+registry+"/\n")
	// A project says where its packages come from, and here the temporary folders are in it too.
	w.write("package.json", "{}")
	w.write(".npmrc", "registry="+registry+"/of-the-project/\n")
	w.env = append(w.env, "XAI_API_KEY=k", "TMPDIR="+w.project)

	assert.Contains(t, w.run("models", "update").stderr, "PI_OFFLINE")
	w.env = append(w.env, "PI_OFFLINE=")
	assert.Contains(t, w.run("--offline", "models", "update").stderr, "--offline")
	assert.Contains(t, w.run("models", "update", "--offline", registry+"/release.tgz").stderr, "--offline")
	assert.Regexp(t, `Models +pi-ai [\d.]+ of .*, built in, \d+ days? old\n.*archimedes models update`, w.run("doctor").stdout)
	assert.NotContains(t, w.succeed("--list-models"), "grok-99")
	assert.Zero(t, requests.Load())

	assert.Regexp(t, `^Updated the catalogue to pi-ai 99\.0\.0 .*\n  \d+ added: `, w.succeed("models", "update"))
	assert.Regexp(t, `xai +grok-99 +77K`, w.succeed("--list-models"))
	assert.Regexp(t, `pi-ai 99\.0\.0 of .*, downloaded`, w.run("doctor").stdout)
	assert.NoFileExists(t, w.path("ran"))
	left, _ := filepath.Glob(w.path("archimedes-*"))
	assert.Empty(t, left)

	w.writeJSON(filepath.Join(w.agentDir, "models.json"), object{"providers": object{"xai": object{"baseUrl": w.model.BaseURL(llm.OpenAIResponses)}}})
	w.succeed("-p", "hi")
	assert.Equal(t, "grok-99", w.lastRequest().Model)
	assert.Contains(t, w.lastRequest().Header.Get("User-Agent"), "archimedes")
}

func TestModelsUpdateTakesAnArchiveWhereThereIsNoNPM(t *testing.T) {
	w := bareWorld(t)
	archive := w.nextRelease()
	registry, _ := w.startRegistry(archive)
	w.env = append(w.env, "XAI_API_KEY=k", "PI_OFFLINE=", "PATH="+w.project)
	assert.Regexp(t, `npm is not installed.*update FILE\|URL`, w.run("models", "update").stderr)
	assert.Contains(t, w.succeed("models", "update", registry+"/release.tgz"), "Updated")

	for source, want := range map[string]string{
		registry + "/absent.tgz": "404", w.write("half.tgz", string(archive[:len(archive)/2])): "cut short", "absent.tgz": "no such file",
	} {
		failed := w.run("models", "update", source)
		assert.Equal(t, 1, failed.code)
		assert.Regexp(t, "the catalogue is unchanged: .*"+want, failed.stderr)
	}
	assert.Contains(t, w.succeed("--list-models"), "grok-99")

	stored := filepath.Join(w.agentDir, "archimedes", "catalog.zip")
	w.write(stored, strings.Replace(w.read(stored), "xai.json", "xai.jsno", 1))
	listed := w.run("--list-models")
	assert.Contains(t, listed.stderr, "catalog.zip cannot be read")
	assert.Contains(t, listed.stdout, "grok-4")
	assert.Regexp(t, `✗ +\S+catalog\.zip cannot be read`, w.run("doctor").stdout)

	w.write("release.tgz", string(archive))
	w.succeed("--offline", "models", "update", "release.tgz")
	assert.Contains(t, w.succeed("--list-models"), "grok-99")
	assert.Contains(t, w.succeed("models", "update", "release.tgz"), "up to date")
}

func TestAPromptThatStartsWithModelsIsNotSentUnquoted(t *testing.T) {
	w := newWorld(t)
	assert.Contains(t, w.run("models", "are", "slow").stderr, "put a prompt in quotes")
	assert.Empty(t, w.model.Requests())
	w.succeed("-p", "models", "are", "slow")
}

func TestAGatewayStandsInForANamedProviderOnlyWithAWarning(t *testing.T) {
	w := bareWorld(t)
	w.writeJSON(filepath.Join(w.agentDir, "models.json"), object{"providers": object{
		"gate": object{
			"api": llm.OpenAICompletions, "baseUrl": w.model.BaseURL(llm.OpenAICompletions), "apiKey": "k",
			"models": []object{{"id": "m"}, {"id": "openai/gpt-98"}},
		},
		"openai": object{"baseUrl": w.model.BaseURL(llm.OpenAIResponses)},
	}})
	const warning = `openai has no credentials, so "openai/gpt-98" goes to gate`
	for _, flag := range []string{"--model", "--models"} {
		assert.Equal(t, 1, strings.Count(w.run(flag, "openai/gpt-98", "-p", "hi").stderr, warning), flag)
		assert.Equal(t, "openai/gpt-98", w.lastRequest().Model)
	}
	w.model.Play(call("subagent", object{"task": "look", "model": "openai/gpt-98"}))
	assert.Equal(t, 1, strings.Count(w.run("--model", "gate/m", "-p", "hi").stderr, warning))

	s := w.terminal(200, 24, "--model", "openai/gpt-98")
	s.await(warning)
	s.submit("/model openai/gpt-98")
	s.awaitSelection("gate") // in the list, for the user to confirm

	w.env = append(w.env, "OPENAI_API_KEY=k")
	ran := w.run("--model", "openai/gpt-98", "-p", "hi")
	assert.Zero(t, ran.code)
	assert.Contains(t, ran.stderr, "did you mean gate/openai/gpt-98?")
	assert.Equal(t, "gpt-98", w.lastRequest().Model)
}
