package apis_test

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/apis"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/environ"
	"archimedes/llm"
)

const (
	saysHi   = `{"choices":[{"delta":{"content":"hi"}}]}`
	finishes = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`
)

func TestTurnsShareOneConnection(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		var reused []bool
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
			GotConn: func(info httptrace.GotConnInfo) { reused = append(reused, info.Reused) },
		})
		for range 3 {
			_, err := c.client.Stream(ctx, c.Request, ignore)
			require.NoError(t, err)
		}
		assert.Equal(t, []bool{false, true, true}, reused)
	})
}

func TestOddlyFramedStreamsEndCleanly(t *testing.T) {
	plain := sse(saysHi, finishes, "[DONE]")
	for name, step := range map[string]scripted.Step{
		"body left open":           {Raw: plain, Stall: true},
		"CR":                       {Raw: strings.ReplaceAll(plain, "\n", "\r"), Hold: make(chan struct{})},
		"CRLF":                     {Raw: strings.ReplaceAll(plain, "\n", "\r\n")},
		"CRLF, no last blank line": {Raw: "data: " + saysHi + "\r\n\r\ndata: " + finishes + "\r\n"},
		"no last blank line":       {Raw: strings.TrimSpace(sse(saysHi, finishes))},
		"BOM and no spaces":        {Raw: "\uFEFF" + strings.ReplaceAll(plain, "data: ", "data:")},
		"nulls, comments and pings": {Raw: ": hello\n\nevent: ping\ndata: ping\n\n" + sse("null", "",
			`{"choices":null}`, `{"choices":[{"delta":null}]}`) + plain},
	} {
		t.Run(name, func(t *testing.T) {
			reply := newChat(t, completions).ask(step)
			assert.Equal(t, "hi", reply.Content.Text())
			assert.Equal(t, llm.StopDone, reply.StopReason)
		})
	}
}

// slowly yields one event a minute.
type slowly []string

func (s *slowly) Read(p []byte) (int, error) {
	if len(*s) == 0 {
		return 0, io.EOF
	}
	time.Sleep(time.Minute)
	n := copy(p, sse((*s)[0]))
	*s = (*s)[1:]
	return n, nil
}

func TestNeitherASlowReplyNorASlowReceiverTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		req := newRequest(completions, "http://model.test")
		req.IdleTimeout = 90 * time.Second
		// The last event fails, so that a watchdog that had fired would replace its message.
		network := &canned{stream: &slowly{saysHi, saysHi, saysHi, `{"error":"the end"}`}}
		reply, err := network.ask(t, req, func(llm.Delta) { time.Sleep(time.Hour) })
		require.EqualError(t, err, "the end")
		assert.Equal(t, "hihihi", reply.Content.Text())
	})
}

func TestKeepAlivesResetTheIdleLimitButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ask := func(idle time.Duration, pings int) error {
			req := newRequest(completions, "http://model.test")
			req.IdleTimeout = idle
			events := append(slices.Repeat(slowly{""}, pings), saysHi, `{"error":"the end"}`)
			_, err := (&canned{stream: &events}).ask(t, req, ignore)
			return err
		}
		require.EqualError(t, ask(90*time.Second, 7), "the end")
		require.ErrorContains(t, ask(90*time.Second, 10), "nothing but keep-alives for 9m0s")
		require.ErrorContains(t, ask(50*time.Second, 1), "nothing for 50s")
	})
}

func TestKeysFollowARedirectOnlyOnTheSameHost(t *testing.T) {
	c, other := newChat(t, anthropic), scripted.Start()
	defer other.Close()
	redirect := func(to string) scripted.Step {
		return scripted.Step{
			Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {to + "/v1/messages"}},
		}
	}
	_, err := c.try(redirect(other.BaseURL(anthropic)))
	assert.Contains(t, requireFault(t, llm.Rejected, err).Message, "keys do not follow a redirect")
	assert.Empty(t, other.Requests())
	assert.Empty(t, other.Rejections())

	assert.Equal(t, "done", c.ask(redirect("")).Content.Text())
	assert.Equal(t, c.server.Requests()[1].Body, c.last().Body)
}

func TestProxiesComeFromTheEnvironmentAndThenTheSetting(t *testing.T) {
	proxy := func(env environ.Env, setting, target string) string {
		url, err := wire.NewHTTPClient(env,
			setting).Transport.(*http.Transport).Proxy(httptest.NewRequest("POST", target, nil))
		require.NoError(t, err)
		if url == nil {
			return "direct"
		}
		return url.Host
	}
	env := environ.Env{"HTTPS_PROXY=http://env.test", "no_proxy=.inside.test"}
	assert.Equal(t, "env.test", proxy(env, "http://setting.test", "https://model.test"))
	assert.Equal(t, "setting.test", proxy(env, "http://setting.test", "http://model.test"))
	assert.Equal(t, "direct", proxy(env, "http://setting.test", "https://model.inside.test"))
	assert.Equal(t, "direct", proxy(env, "http://setting.test", "http://localhost:8080"))
	assert.Equal(t, "direct", proxy(nil, "", "https://model.test"))
}

func TestTLSUsesHTTP2AndABadCertificateIsNotRetried(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, 2, r.ProtoMajor)
		_, _ = io.WriteString(w, sse(saysHi, finishes))
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	req := newRequest(completions, server.URL)

	_, err := apis.New(wire.NewHTTPClient(nil, ""), "").Stream(t.Context(), req, ignore)
	assert.Contains(t, requireFault(t, llm.Rejected, err).Message, "certificate")

	trusting := wire.NewHTTPClient(nil, "")
	roots := server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	trusting.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
	_, err = apis.New(trusting, "").Stream(t.Context(), req, ignore)
	require.NoError(t, err)
}

func TestADroppedConnectionIsTransient(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	req := newRequest(completions, server.URL+"?key=in-the-query")
	_, err := apis.New(server.Client(), "").Stream(t.Context(), req, ignore)
	assert.NotContains(t, requireFault(t, llm.Transient, err).Message, "in-the-query")
}

// llama-server promises to keep a connection, and closes it after a stream.
func TestAKeptConnectionThatTheServerClosesIsReplacedAtOnce(t *testing.T) {
	var used sync.Map
	var hangUps atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
			hangUps.Add(1)
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, sse(saysHi, finishes))
	}))
	defer server.Close()
	client := apis.New(wire.NewHTTPClient(nil, ""), "archimedes/test")
	for range 3 {
		reply, err := client.Stream(t.Context(), newRequest(completions, server.URL), ignore)
		require.NoError(t, err)
		assert.Equal(t, "hi", reply.Content.Text())
	}
	assert.Positive(t, hangUps.Load())
}
