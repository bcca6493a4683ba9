package sandbox

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"

	"archimedes/internal/sys/environ"
)

// patience bounds the wait for a request, and for a host to accept a connection.
const patience = 30 * time.Second

// proxy is an HTTP proxy on loopback: the way to the allowed hosts, whose names a confined command cannot look up.
type proxy struct {
	address netip.AddrPort
	hosts   []string
	refused func(what string)
	server  *http.Server
	// upstream finds the user's own proxy for a URL, or nil.
	upstream  func(*url.URL) (*url.URL, error)
	transport *http.Transport
}

func startProxy(hosts []string, env environ.Env, refused func(what string)) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the sandbox's proxy: %w", err)
	}
	users := httpproxy.Config{
		HTTPProxy:  cmp.Or(env.Get("http_proxy"), env.Get("HTTP_PROXY")),
		HTTPSProxy: cmp.Or(env.Get("https_proxy"), env.Get("HTTPS_PROXY")),
		NoProxy:    cmp.Or(env.Get("no_proxy"), env.Get("NO_PROXY")),
	}
	p := &proxy{
		address: netip.MustParseAddrPort(listener.Addr().String()), hosts: hosts, refused: refused,
		upstream: users.ProxyFunc(),
	}
	p.transport = &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return p.upstream(r.URL) }, DisableCompression: true,
	}
	p.server = &http.Server{Handler: p, ReadHeaderTimeout: patience, ErrorLog: log.New(io.Discard, "", 0)}
	go p.server.Serve(listener) //nolint:errcheck // It returns only when close ends it.
	return p, nil
}

func (p *proxy) close() {
	_ = p.server.Close()
	p.transport.CloseIdleConnections()
}

// announce points a command's programs to the proxy.
func (p *proxy) announce(env environ.Env) environ.Env {
	const direct = "localhost,127.0.0.1,::1,0.0.0.0"
	address := "http://" + p.address.String()
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		env = env.With(name, address)
	}
	return env.Without("all_proxy").Without("ALL_PROXY").
		With("no_proxy", direct).With("NO_PROXY", direct).With("NODE_USE_ENV_PROXY", "1")
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, port := r.URL.Hostname(), cmp.Or(r.URL.Port(), "80")
	switch {
	case !AllowsHost(p.hosts, host, port) || r.Method != http.MethodConnect && r.URL.Scheme != "http":
		p.refused("connecting to " + net.JoinHostPort(host, port))
		if r.Method != http.MethodConnect {
			panic(http.ErrAbortHandler) // a program would take any response for the host's, and might save it
		}
		http.Error(w, "The sandbox does not allow "+host+".", http.StatusForbidden)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	default:
		keepQuery := func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery } // or it loses what Go cannot parse
		forward := httputil.ReverseProxy{Rewrite: keepQuery, Transport: p.transport, ErrorLog: p.server.ErrorLog}
		forward.ServeHTTP(w, r)
	}
}

// tunnel passes the request on to the user's own proxy if they have one, which then answers it.
func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	target := r.URL.Host
	upstream, _ := p.upstream(&url.URL{Scheme: "https", Host: target}) // one that cannot be read is none
	if upstream != nil {
		target = net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), "80"))
	}
	remote, err := net.DialTimeout("tcp", target, patience)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer remote.Close()
	local, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer local.Close()
	if upstream == nil {
		fmt.Fprint(local, "HTTP/1.1 200 OK\r\n\r\n")
	} else {
		fmt.Fprintf(remote, "CONNECT %[1]s HTTP/1.1\r\nHost: %[1]s\r\n%s\r\n", r.URL.Host, authorization(upstream.User))
	}
	go func() {
		_, _ = io.Copy(remote, buffered)
		_ = remote.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(local, remote)
}

func authorization(user *url.Userinfo) (header string) {
	if user == nil {
		return ""
	}
	password, _ := user.Password()
	return "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)) + "\r\n"
}
