package webfetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/idna"

	"archimedes/internal/sys/environ"
	"archimedes/plugin"
)

const (
	// maxBodyBytes counts after decompression.
	maxBodyBytes   = 5 << 20
	maxHeaderBytes = 256 << 10
	maxRedirects   = 10
	// patience is for one request, and does not run while the person is asked. stepPatience is for a name's look-up,
	// and for each of its addresses.
	patience     = 30 * time.Second
	stepPatience = 8 * time.Second
)

// fetcher makes the requests of one call.
type fetcher struct {
	env    environ.Env
	permit func(ctx context.Context, visit plugin.Visit) error
	lookUp func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

type response struct {
	url    *url.URL
	code   int
	header http.Header
	body   []byte
	// cut says that there was more than body.
	cut bool
}

// get follows redirects, and has each of them permitted.
func (f fetcher) get(ctx context.Context, target *url.URL) (*response, error) {
	for range maxRedirects + 1 {
		got, err := f.visit(ctx, target)
		if err != nil || !isRedirect(got.code, got.header) {
			return got, err
		}
		target, err = target.Parse(got.header.Get("Location"))
		if err == nil {
			err = checkScheme(target)
		}
		if err != nil {
			return nil, fmt.Errorf("the redirect cannot be followed: %w", err)
		}
	}
	return nil, fmt.Errorf("there were more than %d redirects", maxRedirects)
}

func isRedirect(code int, header http.Header) bool {
	return code/100 == 3 && header.Get("Location") != ""
}

func (f fetcher) visit(ctx context.Context, target *url.URL) (*response, error) {
	target = withASCIIHost(target)
	proxy, err := f.proxyFor(target)
	if err != nil {
		return nil, err
	}
	addresses, err := f.admit(ctx, target, proxy != nil)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeaderBytes,
		Proxy: http.ProxyURL(proxy),
	}
	if proxy == nil {
		transport.DialContext = dialerOf(addresses)
	}
	defer transport.CloseIdleConnections()
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	got, err := request(limited, transport, target)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%s did not answer in full within %s", target.Host, patience)
	}
	return got, err
}

// withASCIIHost spells the host as the resolver, a proxy and the rules will all see it.
func withASCIIHost(target *url.URL) *url.URL {
	spelled := *target
	spelled.Host = strings.ToLower(target.Host)
	if name, err := idna.Lookup.ToASCII(target.Hostname()); err == nil {
		spelled.Host = strings.TrimSuffix(name+":"+target.Port(), ":")
	}
	return &spelled
}

func (f fetcher) proxyFor(target *url.URL) (*url.URL, error) {
	either := func(name string) string { return cmp.Or(f.env.Get(name), f.env.Get(strings.ToUpper(name))) }
	config := httpproxy.Config{
		HTTPProxy:  cmp.Or(either("http_proxy"), either("all_proxy")),
		HTTPSProxy: cmp.Or(either("https_proxy"), either("all_proxy")),
		NoProxy:    either("no_proxy"),
	}
	return config.ProxyFunc()(target)
}

// admit returns the addresses that may be dialled. It asks before the look-up, which already sends the name out.
func (f fetcher) admit(ctx context.Context, target *url.URL, proxied bool) ([]netip.Addr, error) {
	host := target.Hostname()
	visit := plugin.Visit{URL: target}
	if looksLocal(host) {
		visit.Private = host
	}
	if err := f.permit(ctx, visit); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, stepPatience)
	defer cancel()
	addresses, err := f.lookUp(limited, "ip", host)
	if err != nil && !proxied { // behind a proxy, it may be the only one that knows public names
		return nil, err
	}
	at := slices.IndexFunc(addresses, func(address netip.Addr) bool { return !isPublic(address) })
	if at < 0 || visit.Private != "" {
		return addresses, nil
	}
	visit.Private = addresses[at].Unmap().String()
	return addresses, f.permit(ctx, visit)
}

// dialerOf connects to the addresses that were judged, since a second look-up could give others.
func dialerOf(addresses []netip.Addr) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		dialer, failure := net.Dialer{Timeout: stepPatience}, errors.New("the host has no address")
		for _, ip := range addresses {
			conn, err := dialer.DialContext(ctx, network, net.JoinHostPort(ip.Unmap().String(), port))
			if err == nil {
				return conn, nil
			}
			failure = err
		}
		return nil, failure
	}
}

func request(ctx context.Context, transport http.RoundTripper, target *url.URL) (*response, error) {
	asked, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	asked.Header.Set("User-Agent", "Archimedes")
	asked.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	if password, given := target.User.Password(); given {
		asked.SetBasicAuth(target.User.Username(), password)
	}
	answer, err := transport.RoundTrip(asked)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be reached: %w", target.Host, err)
	}
	defer answer.Body.Close()
	got := &response{url: target, code: answer.StatusCode, header: answer.Header}
	if isRedirect(got.code, got.header) {
		return got, nil
	}
	got.body, err = io.ReadAll(io.LimitReader(answer.Body, maxBodyBytes+1))
	if err != nil {
		return nil, fmt.Errorf("the answer of %s broke off: %w", target.Host, err)
	}
	got.cut = len(got.body) > maxBodyBytes
	return got, nil
}
