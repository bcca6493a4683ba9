//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// proxiedHost resolves nowhere: only a proxy of these tests serves it.
const proxiedHost = "model.test"

func TestRequestsGoThroughAProxy(t *testing.T) {
	onEveryProvider(t, func(t *testing.T, provider string) {
		w := newWorld(t)
		direct, err := url.Parse(w.model.BaseURL(providers[provider]))
		require.NoError(t, err)
		models := filepath.Join(w.agentDir, "models.json")
		w.write(models, strings.ReplaceAll(w.read(models), direct.Host, proxiedHost))
		proxyUsed := func() string {
			assert.Equal(t, "done\n", w.succeed("-p", "--model", provider+"/m", "Hello"))
			return w.lastRequest().Header.Get("Via")
		}

		w.settings(object{"httpProxy": startProxy(t, "setting", direct.Host)})
		assert.Equal(t, "setting", proxyUsed())
		w.env = append(w.env, "HTTP_PROXY="+startProxy(t, "environment", direct.Host))
		assert.Equal(t, "environment", proxyUsed(), "the environment outranks the setting")
		w.settings(nil)
		assert.Equal(t, "environment", proxyUsed())
	})
}

// startProxy returns the URL of a proxy that passes requests for proxiedHost to target, with its name in Via.
func startProxy(t *testing.T, name, target string) string {
	forward := &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true},
		Rewrite: func(r *httputil.ProxyRequest) {
			assert.Equal(t, proxiedHost, r.In.URL.Host)
			r.Out.URL.Host = target
			r.Out.Header.Set("Via", name)
		},
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise a quick reply closes the request's body while it is still being passed on.
		assert.NoError(t, http.NewResponseController(w).EnableFullDuplex())
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}
