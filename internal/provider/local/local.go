// Package local finds the model servers on this machine, asks any other that a person names, and adds their models
// to models.json.
package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

const (
	patience    = 3 * time.Second
	maxListSize = 16 << 20
)

// Server is one that answered as its product does.
type Server struct {
	// Name is the product's, and Address has no /v1.
	Name, Address string
	Models        []Model
	// Problem, if set, says why there are no models.
	Problem error

	product product
	// baseURL is "" where it is the address and /v1.
	baseURL string
	// keyed says that the key in the product's variable was sent.
	keyed bool
}

// Model is one that a server can chat with.
type Model struct {
	ID string
	// Size is its parameters, such as "8B", if the server says.
	Size string
	// Window is the context that the server gives it, or 0 if that is not settled until it is loaded.
	// Longest is what it was trained for, or 0.
	Window, Longest       int
	Thinks, Sees, NoTools bool
}

// product is a kind of server.
type product struct {
	name, provider string
	// addressVariable replaces the ports. Only to an address that it names is the key in keyVariable sent.
	addressVariable, keyVariable string
	ports                        []string
	list                         func(context.Context, client) ([]Model, error)
	// getModel and widen tell a person how to get a model, and how to give it more context.
	getModel, widen string
}

func products() []product {
	return []product{
		{
			"Ollama", "ollama", "OLLAMA_HOST", "OLLAMA_API_KEY",
			[]string{"11434"},
			listOllama,
			`run "ollama pull" with one that can call tools`, "start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more",
		},
		{
			"llama.cpp", "llamacpp", "LLAMA_BASE_URL", "LLAMA_API_KEY",
			[]string{"8080", "9931"},
			listLlama,
			"start it with --model or --models-dir", "start the server with --ctx-size 32768 or more",
		},
		{
			"LM Studio", "lmstudio", "LMSTUDIO_BASE_URL", "LM_API_TOKEN",
			[]string{"1234"},
			listLMStudio,
			"download one in the app", "load it in LM Studio with a context length of 32768 or more",
		},
	}
}

// Find asks each product at its usual loopback ports, or at the address in its variable, all at once.
func Find(ctx context.Context, via *http.Client, env environ.Env) []Server {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	servers := candidates(env)
	var asking sync.WaitGroup
	for i := range servers {
		asking.Go(func() { servers[i].ask(ctx, cmp.Or(via, http.DefaultClient), env) })
	}
	asking.Wait()
	return slices.DeleteFunc(servers, func(s Server) bool { return len(s.Models) == 0 && s.Problem == nil })
}

func candidates(env environ.Env) (servers []Server) {
	for _, p := range products() {
		if named := strings.Trim(env.Get(p.addressVariable), "\"' \t\r\n"); named != "" {
			server := Server{Name: p.name, product: p, keyed: env.Get(p.keyVariable) != ""}
			server.Address = parseAddress(named, p.ports[0])
			if server.Address == "" {
				server.Problem = fmt.Errorf("%s must be an address such as http://127.0.0.1:%s",
					p.addressVariable, p.ports[0])
			}
			servers = append(servers, server)
			continue
		}
		for _, port := range p.ports {
			servers = append(servers, Server{Name: p.name, product: p, Address: "http://127.0.0.1:" + port})
		}
	}
	return servers
}

// parseAddress takes the forms of OLLAMA_HOST, in which the scheme, the host or the port may be missing.
// It returns "" for anything else.
func parseAddress(text, usualPort string) string {
	bare := !strings.Contains(text, "://")
	if net.ParseIP(text) != nil {
		text = net.JoinHostPort(text, usualPort)
	}
	if bare {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return ""
	}
	host, port := u.Hostname(), u.Port()
	if host == "" || net.ParseIP(host).IsUnspecified() { // where a server listens, not where it is reached
		host = "127.0.0.1"
	}
	if bare {
		port = cmp.Or(port, usualPort)
	}
	return u.Scheme + "://" + strings.TrimSuffix(net.JoinHostPort(host, port),
		":") + strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/v1")
}

// ask leaves the server without models and without a problem if nothing answers, or something else does.
func (s *Server) ask(ctx context.Context, via *http.Client, env environ.Env) {
	if s.Problem != nil {
		return
	}
	p, c := s.product, client{http: via, address: s.Address}
	if s.keyed {
		c.key = strings.TrimSpace(env.Get(p.keyVariable))
	}
	models, err := p.list(ctx, c)
	s.Models = slices.DeleteFunc(models, func(m Model) bool { return m.ID == "" })
	switch {
	case errors.Is(err, errNeedsKey):
		s.Problem = fmt.Errorf("%s wants a key: set %s to it, and %s to this address", s.Address, p.keyVariable,
			p.addressVariable)
	case err == nil && len(s.Models) == 0:
		s.Problem = fmt.Errorf("%s has no model to chat with: %s", s.Address, p.getModel)
	}
}

var (
	errNeedsKey = errors.New("the server wants a key")
	errStranger = errors.New("another kind of server answered")
)

type client struct {
	http         *http.Client
	address, key string
}

// call posts the body, unless that is nil, and decodes the answer.
func (c client) call(ctx context.Context, path string, body jsonx.Value, into any) error {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, c.address+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		req.Header.Set("Authorization", "Bearer "+c.key)
	}
	direct := *c.http // whatever has the port must not send the search elsewhere
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := direct.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch answer, err := io.ReadAll(io.LimitReader(resp.Body, maxListSize)); {
	case err != nil:
		return err
	case resp.StatusCode == http.StatusUnauthorized && (c.key != "" || jsonx.Value(answer).IsValid()):
		return errNeedsKey
	case resp.StatusCode != http.StatusOK:
		return errStranger
	default:
		return jsonx.Unmarshal(answer, into)
	}
}
