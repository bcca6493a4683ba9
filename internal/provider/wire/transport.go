package wire

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"

	"archimedes/internal/sys/environ"
)

const (
	connectTimeout = 30 * time.Second
	maxRedirects   = 10
	// Hundreds of engines may talk to one HTTP/1 server, and each pauses while its tools run.
	maxIdlePerHost  = 512
	idleConnTimeout = 5 * time.Minute
	writeBufferSize = 64 << 10
)

// NewHTTPClient returns a client for a whole process to share. It takes its proxies from the environment's
// HTTP_PROXY, HTTPS_PROXY and NO_PROXY, in either case; proxy, unless "", stands in for the first two.
func NewHTTPClient(env environ.Env, proxy string) *http.Client {
	proxyFor := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(env.Get("http_proxy"), env.Get("HTTP_PROXY"), proxy),
		HTTPSProxy: cmp.Or(env.Get("https_proxy"), env.Get("HTTPS_PROXY"), proxy),
		NoProxy:    cmp.Or(env.Get("no_proxy"), env.Get("NO_PROXY")),
	}).ProxyFunc()
	return &http.Client{
		CheckRedirect: stayOnHost,
		Transport: &http.Transport{
			Proxy:               func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
			DialContext:         dial,
			TLSHandshakeTimeout: connectTimeout,
			ForceAttemptHTTP2:   true,
			// A ping finds a connection that died while the machine slept, before a retry is sent down it too.
			HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute},
			MaxIdleConnsPerHost: maxIdlePerHost,
			IdleConnTimeout:     idleConnTimeout,
			ReadBufferSize:      gatherBuffer,
			WriteBufferSize:     writeBufferSize,
		},
	}
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return vectoredConn{conn}, nil
}

// vectoredConn hands the system all pieces of a body at once, where there is no TLS. Package http would copy the whole
// history on every turn, 32 KB at a time.
type vectoredConn struct{ net.Conn }

func (g vectoredConn) ReadFrom(r io.Reader) (int64, error) {
	// The limit is the Content-Length, which is the size of the pieces.
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*unsent); ok {
			return body.WriteTo(g.Conn)
		}
	}
	return io.Copy(g.Conn, r)
}

// stayOnHost ends a redirect that would show keys to another host, or send them in the clear. Package http would
// drop only the Authorization header.
func stayOnHost(next *http.Request, via []*http.Request) error {
	from := via[len(via)-1].URL
	if next.URL.Host != from.Host || from.Scheme == "https" && next.URL.Scheme != "https" || len(via) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}
