package catalog

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// release is the files of a package, by their paths.
type release map[string]string

// newRelease has the built-in models in Pi's layout, and is so many days newer.
func newRelease(days int) release {
	r := release{
		packageFile:  fmt.Sprintf(`{"name": %q, "version": "99.0.%d"}`, PackageName, days),
		manifestFile: fmt.Sprintf(`{"generatedAt": %q}`, builtIn().Date.AddDate(0, 0, days).Format(time.RFC3339Nano)),
	}
	for _, provider := range declared() {
		byAPI := map[llm.API]map[string]*llm.Model{}
		for _, model := range must(builtIn().models(provider.ID)) {
			if byAPI[model.API] == nil {
				byAPI[model.API] = map[string]*llm.Model{}
			}
			byAPI[model.API]["chat:"+model.ID] = model
		}
		r[dataDir+provider.ID+".json"] = string(jsonx.MustMarshal(byAPI))
	}
	return r
}

func (r release) with(name, content string) release {
	r = maps.Clone(r)
	r[name] = content
	return r
}

// withGroks replaces xAI's models with some that have these members besides the usual ones.
func (r release) withGroks(models ...string) release {
	for i, members := range models {
		models[i] = fmt.Sprintf(`"%d": {"provider": "xai", "api": "openai-responses", "baseUrl": "https://api.x.ai/v1",
			"contextWindow": 9, "maxTokens": 3, %s}`, i, members)
	}
	return r.with(dataDir+"xai.json", `{"openai-responses": {`+strings.Join(models, ",")+`}}`)
}

func (r release) archive(t testing.TB) *bytes.Buffer {
	return compress(t, func(entries *tar.Writer) {
		for name, content := range r {
			require.NoError(t, entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
			_, err := io.WriteString(entries, content)
			require.NoError(t, err)
		}
	})
}

func compress(t testing.TB, write func(*tar.Writer)) *bytes.Buffer {
	var archive bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	entries := tar.NewWriter(zipped)
	write(entries)
	require.NoError(t, entries.Close())
	require.NoError(t, zipped.Close())
	return &archive
}

func update(dir string, archive io.Reader) (Changes, error) {
	p, err := ReadPackage(archive)
	if err != nil {
		return Changes{}, err
	}
	return Update(dir, p)
}

func ids(models []*llm.Model) (ids []string) {
	for _, model := range models {
		ids = append(ids, model.ID)
	}
	return ids
}

func TestAnUpdateTakesWhatItCanOfANewRelease(t *testing.T) {
	dir := t.TempDir()
	running := Open(dir)
	next := newRelease(1).with(dataDir+"newco.json", "{}").withGroks(
		`"id": "grok-4.7"`,
		`"id": "new", "headers": {"User-Agent": "another"}, "novel": [1], "input": ["text", "audio"]`,
		`"id": "new-api", "api": "xai-thoughts"`,
		`"id": "painter", "type": "image", "cost": "by the picture"`,
		`"id": "odd", "contextWindow": "large"`,
		`"id": "moved", "baseUrl": "https://api.x.ai.example/v1"`,
	)
	delete(next, dataDir+"groq.json")
	changes, err := update(dir, next.archive(t))
	require.NoError(t, err)
	assert.Equal(t, []string{"xai/new", "xai/new-api"}, changes.Added)
	assert.Equal(t, []string{"xai/grok-4.7"}, changes.Altered)
	assert.Len(t, changes.Removed, len(running.Models("xai"))-1)
	assert.Regexp(t, `"newco".*\n1 of xai's models, which cannot be read\n1 of xai's .*api\.x\.ai\.example`,
		strings.Join(changes.LeftOut, "\n"))

	known := Open(dir)
	assert.Equal(t, "99.0.1", known.Release().Version)
	assert.Equal(t, []string{"grok-4.7", "new", "new-api"}, ids(known.Models("xai")))
	assert.Equal(t, []llm.BlockType{llm.BlockText}, known.Models("xai")[1].Input)
	assert.Equal(t, running.Models("groq"), known.Models("groq"))

	_, err = update(dir, newRelease(2).archive(t))
	require.NoError(t, err)
	assert.Contains(t, ids(known.Models("xai")), "new", "a running process keeps its release")
	assert.NotContains(t, ids(Open(dir).Models("xai")), "new")
}

func TestABadArchiveLeavesTheCatalogueAsItWas(t *testing.T) {
	dir := t.TempDir()
	_, err := update(dir, newRelease(2).archive(t))
	require.NoError(t, err)
	path := Open(dir).path
	before, err := os.ReadFile(path)
	require.NoError(t, err)

	good := newRelease(3)
	whole := good.archive(t).Bytes()
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-6]++
	few := release{packageFile: good[packageFile], manifestFile: good[manifestFile]}
	for _, id := range []string{"openrouter", "vercel-ai-gateway", "amazon-bedrock"} {
		few[dataDir+id+".json"] = good[dataDir+id+".json"]
	}
	bomb := compress(t, func(entries *tar.Writer) {
		require.NoError(t, entries.WriteHeader(&tar.Header{Name: "package/zeros", Size: maxUnpackedSize}))
		megabyte := make([]byte, 1<<20)
		for range maxUnpackedSize >> 20 {
			_, _ = entries.Write(megabyte) // Close reports it
		}
	})
	for _, test := range []struct {
		archive io.Reader
		want    string
	}{
		{strings.NewReader(""), "is empty"},
		{strings.NewReader("<html>Sign in to the proxy</html>"), "not a .tgz"},
		{bytes.NewReader(whole[:len(whole)/2]), "cut short"},
		{bytes.NewReader(whole[:len(whole)-2]), "cut short"},
		{bytes.NewReader(flipped), "checksum"},
		{bomb, "unpacks to more than"},
		{few.with(dataDir+"xai.json", strings.Repeat(" ", maxDataSize)).archive(t), "MB of data"},
		{release{}.archive(t), "not the package"},
		{few.with(packageFile, `{"name": "left-pad", "version": "1"}`).archive(t), "not the package"},
		{few.with(manifestFile, `{}`).archive(t), "no dated"},
		{few.with(dataDir+"xai.json", `[{"id": "grok"}]`).archive(t), "xai.json"},
		{few.with(dataDir+"../../../../../auth.json", "{}").archive(t), "leads out"},
		{few.with("/auth.json", "{}").archive(t), "leads out"},
		{few.archive(t), "of 3 providers"},
		{newRelease(1).archive(t), "older than the catalogue in use"},
	} {
		_, err := update(dir, test.archive)
		assert.ErrorContains(t, err, test.want)
	}
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, before, after)
	left, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{path}, left)
}

func TestTheBuiltInCatalogueStandsInForAnOlderOrDamagedOne(t *testing.T) {
	dir := t.TempDir()
	path := Open(dir).path
	files := func(days int) map[string][]byte {
		p, err := ReadPackage(newRelease(days).withGroks(`"id": "stored"`).archive(t))
		require.NoError(t, err)
		return p.Files()
	}
	standsIn := func(problem string) {
		t.Helper()
		known := Open(dir)
		assert.Equal(t, must(builtIn().models("xai")), known.Models("xai"))
		if problem == "" {
			assert.NoError(t, known.Problem())
		} else {
			assert.ErrorContains(t, known.Problem(), problem)
		}
	}
	require.NoError(t, writeStored(path, files(-1)))
	standsIn("")

	newer := files(1)
	require.NoError(t, writeStored(path, newer))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	flipped := bytes.Clone(content)
	flipped[100]++
	for _, damaged := range [][]byte{nil, content[:len(content)/2], flipped} {
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		standsIn("it is damaged")
	}
	for _, test := range []struct{ name, content, problem string }{
		{indexName, `{"format": 2}`, "format 2"},
		{"xai.json", `[{"models": [null]}]`, "incomplete model"},
	} {
		other := maps.Clone(newer)
		other[test.name] = []byte(test.content)
		require.NoError(t, writeStored(path, other))
		standsIn(test.problem)
	}

	same := newRelease(0).with(packageFile, fmt.Sprintf(`{"name": %q, "version": %q}`, PackageName, builtIn().Version))
	_, err = update(dir, same.archive(t))
	require.NoError(t, err)
	standsIn("")
}

func FuzzAProvidersFileIsStoredWholeOrRefused(f *testing.F) {
	f.Add(release{}.withGroks(`"id": "a", "compat": {"x": 1}`, `"id": "b", "api": "c"`)[dataDir+"xai.json"])
	f.Add(`{"a": {"b": null, "c": 1}, "d": null}`)
	f.Fuzz(func(t *testing.T, file string) {
		p := &Package{models: map[string][]*llm.Model{}}
		if p.convert("xai", []byte(file)) != nil {
			return
		}
		files := fstest.MapFS{}
		for name, content := range p.Files() {
			files[name] = &fstest.MapFile{Data: content}
		}
		models, err := must(openTables(files)).models("xai")
		require.NoError(t, err)
		require.ElementsMatch(t, ids(p.models["xai"]), ids(models))
	})
}
