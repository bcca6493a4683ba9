package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/jsonx"
)

const remotePatience = 20 * time.Second

// ErrNoList means that a server answered, but not with a list of models. Some gateways have none.
var ErrNoList = errors.New("the server lists no models")

// Other describes the OpenAI-style server at a base URL, as people type and paste one. It sends nothing.
func Other(typed string) (Server, error) {
	typed = strings.Trim(typed, "\"' \t\r\n")
	bare := !strings.Contains(typed, "://")
	if bare {
		typed = "https://" + typed
	}
	u, err := url.Parse(typed)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return Server{}, errors.New("that is no address such as https://llm.example.com/v1")
	case u.User != nil || u.RawQuery != "":
		return Server{}, errors.New("leave out the password or query: the key comes next")
	}
	if ip := net.ParseIP(u.Hostname()); bare && (u.Hostname() == "localhost" || ip.IsLoopback() || ip.IsPrivate()) {
		u.Scheme = "http"
	}
	path := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/chat/completions"),
		"/models")
	id := strings.Trim(strings.ToLower(strings.ReplaceAll(u.Hostname()+":"+u.Port(), ":", "-")), "-")
	address := u.Scheme + "://" + u.Host
	return Server{
		Name: u.Host, Address: address, baseURL: address + path,
		product: product{provider: id, widen: "give it more, or set contextWindow in models.json to what it gives"},
	}, nil
}

// List asks a server from Other for its models, with a key unless that is "". It adds a /v1 that was left out.
func (s *Server) List(ctx context.Context, via *http.Client, key string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, remotePatience)
	defer cancel()
	bases := []string{s.baseURL}
	if !strings.HasSuffix(s.baseURL, "/v1") {
		bases = []string{s.baseURL + "/v1", s.baseURL}
	}
	if s.baseURL != s.Address {
		slices.Reverse(bases) // A path that was given comes first.
	}
	refused := false
	for _, base := range bases {
		s.Models, err = listOther(ctx, client{http: cmp.Or(via, http.DefaultClient), address: base, key: key})
		if len(s.Models) > 0 {
			s.baseURL = base
			return nil
		}
		if unreachable, ok := errors.AsType[*url.Error](err); ok {
			return fmt.Errorf("cannot reach %s: %w", s.Address, unreachable.Err)
		}
		refused = refused || errors.Is(err, errNeedsKey)
	}
	switch {
	case refused && key == "":
		return fmt.Errorf("%s wants a key", s.Address)
	case refused:
		return fmt.Errorf("%s does not take that key", s.Address)
	}
	s.baseURL = bases[0]
	return ErrNoList
}

// listOther knows the names under which vLLM, OpenRouter, Groq, Mistral and llama.cpp give a model's window.
func listOther(ctx context.Context, c client) (models []Model, err error) {
	var answer jsonx.Value
	if err := c.call(ctx, "/models", nil, &answer); err != nil {
		return nil, err
	}
	var listed struct {
		Data []struct {
			ID          string `json:"id"`
			ModelLength int    `json:"max_model_len"`
			Length      int    `json:"context_length"`
			Window      int    `json:"context_window"`
			MaxLength   int    `json:"max_context_length"`
			Meta        struct {
				Window int `json:"n_ctx"`
			} `json:"meta"`
			Parameters   []string `json:"supported_parameters"`
			Architecture struct {
				Input []string `json:"input_modalities"`
			} `json:"architecture"`
		} `json:"data"`
	}
	if answer.Kind() == '[' {
		answer = jsonx.MustMarshal(map[string]jsonx.Value{"data": answer})
	}
	err = jsonx.UnmarshalLoosely(answer, &listed)
	for _, m := range listed.Data {
		if m.ID != "" && !strings.Contains(strings.ToLower(m.ID), "embed") {
			models = append(models, Model{
				ID: m.ID, Window: cmp.Or(m.ModelLength, m.Length, m.Window, m.MaxLength, m.Meta.Window),
				Thinks: slices.Contains(m.Parameters, "reasoning"),
				Sees:   slices.Contains(m.Architecture.Input, "image"),
			})
		}
	}
	return models, err
}
