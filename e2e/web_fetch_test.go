//go:build e2e

package e2e

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

const guidePage = `<!doctype html><meta charset="iso-8859-1"><title>The  guide</title><style>p{}</style>
<h1>Caf` + "\xe9" + `</h1><script>secret()</script><p>See <a href="../api?x=1">the_api</a> for Vec&lt;T&gt;.<img src="data:image/png;base64,AAAA"><pre><code class="language-go">if a &lt; b {
	return
}</code></pre><table><tr><th>Flag<th>Use<tr><td>-v<td>Say more</table>`

// webSite serves some kinds of page on loopback, and counts the requests.
func webSite(t *testing.T) (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		serve := func(kind, body string) {
			w.Header().Set("Content-Type", kind)
			fmt.Fprint(w, body)
		}
		switch r.URL.Path {
		case "/docs/guide/":
			serve("text/html", guidePage)
		case "/data":
			serve("application/json", `{"a": "<b>"}`)
		case "/main.ts":
			serve("video/mp2t", "let a = 1;")
		case "/paper":
			serve("application/pdf", "%PDF-1.7 words")
		case "/long":
			serve("text/plain", numbered("Line", 6000, "\n"))
		case "/endless":
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("Content-Type", "text/plain")
			for packed := gzip.NewWriter(w); r.Context().Err() == nil; packed.Flush() {
				fmt.Fprint(packed, strings.Repeat("again\n", 100_000))
			}
		case "/go":
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			http.Error(w, "Nothing is here.", http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func fetching(url string) scripted.Step { return call("web_fetch", object{"url": url}) }

// outcomes runs some steps under -p, and returns the result of each call.
func (w *world) outcomes(args []string, steps ...scripted.Step) (texts []string) {
	w.t.Helper()
	w.model.Play(append(steps, say("done"))...)
	got := w.run(append([]string{"-p", "Go"}, args...)...)
	require.Equal(w.t, "done\n", got.stdout, got.stderr)
	for _, message := range w.lastRequest().Messages {
		if message.Role == "tool" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

func TestAPageIsFetchedAsMarkdown(t *testing.T) {
	w := newWorld(t)
	site, requests := webSite(t)
	page := func(path string, n int) scripted.Step {
		return call("web_fetch", object{"url": site + path, "page": n})
	}
	got := w.outcomes([]string{"--permission", "full"},
		fetching(site+"/go?to=/docs/guide/"), fetching(site+"/data"), fetching(site+"/main.ts"), fetching(site+"/paper"),
		fetching(site+"/gone"), fetching(site+"/go?to=file:///etc/hosts"), fetching(site+"/long"), page("/long", 2),
		page("/long", 3), page("/endless", 129), fetching(site+"/loop"))

	assert.Equal(t, "Redirected to: "+site+"/docs/guide/\nTitle: The guide\n\n# Café\n\n"+
		"See [the_api]("+site+"/docs/api?x=1) for Vec<T>.\n\n```go\nif a < b {\n\treturn\n}\n```\n\n"+
		"| Flag | Use |\n|---|---|\n| -v | Say more |", got[0])
	assert.Equal(t, []string{`{"a": "<b>"}`, "let a = 1;"}, got[1:3])
	assert.Contains(t, got[3], "it is no text, but application/pdf")
	assert.Contains(t, got[4], "404 Not Found\n\nNothing is here.")
	assert.Contains(t, got[5], "is no http or https URL")
	first, note, _ := strings.Cut(got[6], "\n\n[")
	assert.Equal(t, "Page 1 of 2. Call again with page 2 for more.]", note)
	assert.Equal(t, numbered("Line", 6000, "\n"), first+got[7])
	assert.Contains(t, got[8], "there is no page 3: the last is 2")
	assert.Contains(t, got[9], "too large to read further")
	assert.Contains(t, got[10], "more than 10 redirects")
	assert.EqualValues(t, 9+11, requests.Load(), "later pages need no request")
}

func TestAFetchObeysTheGate(t *testing.T) {
	w := newWorld(t)
	site, _ := webSite(t)
	other, requests := webSite(t)
	host, otherHost := strings.TrimPrefix(site, "http://"), strings.TrimPrefix(other, "http://")
	rules := func(rules object) { w.writeJSON(w.rulesFile(), rules) }
	gate := func(settings object) { w.settings(object{"archimedes.permission": settings}) }
	both := func(args ...string) []string {
		return w.outcomes(args, fetching(site+"/data"), fetching(site+"/go?to="+other+"/data"))
	}
	const data, private = `{"a": "<b>"}`, "goes to 127.0.0.1, which is not a public address, and nobody is there"

	assert.Contains(t, both()[0], private)
	rules(object{"allow": []string{"tool web_fetch/" + host}})
	got := both()
	assert.Equal(t, data, got[0])
	assert.Contains(t, got[1], private)
	assert.Contains(t, both("--permission", "plan")[0], "uses the network, and nobody is there")

	gate(object{"network": "closed"})
	assert.Contains(t, both()[0], "the user's settings close the network to "+host)
	rules(object{})
	gate(object{"allowedHosts": []string{host}})
	got = both()
	assert.Equal(t, data, got[0])
	assert.Contains(t, got[1], "close the network to "+otherHost)

	gate(object{})
	rules(object{"deny": []string{"tool web_fetch/" + otherHost}})
	assert.Contains(t, both("--permission", "full")[1], otherHost+" is denied by the rule")
	rules(object{"deny": []string{"tool web_fetch"}})
	assert.Contains(t, both("--permission", "full")[0], "it is denied by the rule")
	assert.Zero(t, requests.Load())
}

func TestThePersonIsAskedAboutEachPrivateAddress(t *testing.T) {
	w := quietWorld(t, nil)
	site, _ := webSite(t)
	other, requests := webSite(t)
	w.model.Play(fetching(site+"/docs/guide/"), fetching(site+"/long"),
		fetching(site+"/go?to="+strings.TrimPrefix(other, "http:")))
	s := w.terminal(100, 30, "Read the guide")
	s.mask(`:\d{5}`, ":00000")
	s.mask(`:\d+…`, ":00…")
	s.awaitQuestion("which is not a public address")
	s.snapshot("web-fetch-question")
	s.press("down", "enter")
	s.await("page 1 of 2")
	s.awaitQuestion("tool web_fetch/" + strings.TrimPrefix(other, "http://"))
	s.press("escape")
	s.awaitReply("done")
	s.snapshot("web-fetch")
	assert.Zero(t, requests.Load())
}
