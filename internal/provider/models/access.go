package models

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"archimedes/internal/provider/auth"
	"archimedes/internal/provider/expand"
	"archimedes/internal/sys/environ"
	"archimedes/llm"
)

// Access returns what lets one request to the model in. Its error is an *llm.Error, or that of ctx.
func (c *credentials) Access(ctx context.Context, model *llm.Model) (llm.Access, error) {
	access, err := c.access(ctx, model)
	if ctx.Err() != nil {
		return llm.Access{}, ctx.Err()
	}
	return access, err
}

func (c *credentials) access(ctx context.Context, model *llm.Model) (llm.Access, error) {
	p, found, err := c.credentialOf(model.Provider)
	if err != nil {
		return llm.Access{}, err
	}
	address, err := p.addressOf(model)
	if err != nil {
		return llm.Access{}, unauthorized(err)
	}
	key, err := c.fetcher.secret(ctx, p, found, 0)
	if err != nil {
		return llm.Access{}, err
	}
	access := llm.Access{
		Key:     key,
		Bearer:  found.signIn != nil || found.source == "ANTHROPIC_AUTH_TOKEN",
		Headers: http.Header{},
		BaseURL: fillPlaceholders(address, found.env),
	}
	if address != model.BaseURL {
		access.BaseURL = cmp.Or(access.BaseURL, address)
	}
	p.addQuirks(&access, found.signIn)
	for _, headers := range p.headers(model.ID) {
		for name, text := range headers {
			value, err := expand.Value(ctx, found.env, c.opts.WorkDir, text)
			if err = cmp.Or(err, oneLine(value)); err != nil {
				return llm.Access{}, unauthorized(fmt.Errorf("the header %q of %s in models.json is not usable: %w",
					name, model, err))
			}
			c.fetcher.secrets.AddNamed(fromModels, name, value)
			access.Headers.Set(name, value)
		}
	}
	if p.entry.AuthHeader && key != "" {
		access.Headers.Set("Authorization", "Bearer "+key)
	}
	if err := c.authorize(ctx, found, model, &access); err != nil {
		return llm.Access{}, err
	}
	c.fetcher.secrets.Add(p.ID, access.Key) // a cloud may have issued it
	return access, nil
}

func (c *credentials) credentialOf(provider string) (*provider, credential, error) {
	p, err := c.current.Load().require(provider)
	if err != nil {
		return nil, credential{}, unauthorized(err)
	}
	found, err := c.locate(p, c.store.Read())
	if err != nil {
		return nil, credential{}, unauthorized(err)
	}
	return p, found, nil
}

// addressOf keeps the key that a provider has now from the address that it had when the model was handed out.
func (p *provider) addressOf(model *llm.Model) (string, error) {
	if p.proxied || p.builtIn && p.entry.BaseURL == "" {
		return model.BaseURL, nil
	}
	if now := p.listed(model.ID); now != nil {
		return now.BaseURL, nil
	}
	if p.guess(model.ID).BaseURL != model.BaseURL {
		return "", fmt.Errorf("%s is now another server, which does not list %s: choose a model", p.ID, model.ID)
	}
	return model.BaseURL, nil
}

// headers returns the headers of models.json for a model, the weakest first.
func (p *provider) headers(id string) []map[string]string {
	var defined map[string]string
	for _, definition := range p.definitions {
		if definition.ID == id {
			defined = definition.Headers
		}
	}
	return []map[string]string{p.entry.Headers, p.overrides[id].Headers, defined}
}

// addQuirks adds what a few providers expect beyond their API.
func (p *provider) addQuirks(access *llm.Access, signIn *auth.Entry) {
	switch p.ID {
	case "github-copilot":
		access.Headers.Set("Editor-Version", "archimedes/1.0.0") // a request without one is refused
		if signIn != nil && p.entry.BaseURL == "" {
			access.BaseURL = copilotURL(signIn.EnterpriseURL, access.Key)
		}
	case "cloudflare-ai-gateway":
		// The API's own header would be passed upstream, as the key of the provider behind the gateway.
		access.Headers.Set("Cf-Aig-Authorization", "Bearer "+access.Key)
		access.Key = ""
	case "nvidia":
		access.Headers.Set("Nvcf-Poll-Seconds", "3600") // or a slow reply turns into a 202 to be polled
	}
}

// copilotURL returns the host that serves the account, which its token names, or "" for the usual one.
func copilotURL(enterprise, token string) string {
	if _, rest, found := strings.Cut(token, "proxy-ep="); found {
		host, _, _ := strings.Cut(rest, ";")
		if domain, found := strings.CutPrefix(host, "proxy."); found {
			host = "api." + domain
		}
		return "https://" + host
	}
	if u, err := url.Parse(enterprise); err == nil && enterprise != "" {
		return "https://copilot-api." + cmp.Or(u.Hostname(), enterprise)
	}
	return ""
}

// placeholders returns the {VARIABLES} of a base URL. Only these few are known, so that no URL can name a secret.
func placeholders(address string) []string {
	var names []string
	for _, name := range []string{"CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_GATEWAY_ID", "LLAMA_BASE_URL"} {
		if strings.Contains(address, "{"+name+"}") {
			names = append(names, name)
		}
	}
	return names
}

// fillPlaceholders returns "" for an address that has none.
func fillPlaceholders(address string, env environ.Env) string {
	filled := ""
	for _, name := range placeholders(address) {
		value := strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(env.Get(name)), "/"), "/v1")
		filled = strings.ReplaceAll(cmp.Or(filled, address), "{"+name+"}", value)
	}
	return filled
}
