package oauth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"archimedes/internal/sys/jsonx"
)

const defaultRedirect = "http://127.0.0.1/callback"

// BrowserLogin sends the person to the provider's page and trades the code that comes back for tokens.
func (c *Client) BrowserLogin(ctx context.Context, via *http.Client, person Prompter) (*oauth2.Token, error) {
	back, err := Listen(cmp.Or(c.RedirectURI, defaultRedirect), Issuer{Name: c.Issuer})
	if err != nil {
		return nil, err
	}
	defer back.Close()
	config := c.config()
	code, verifier, err := back.Authorize(ctx, person, config)
	if err != nil {
		return nil, err
	}
	token, err := config.Exchange(using(ctx, via), code, oauth2.VerifierOption(verifier))
	return token, plain(err)
}

// OpenRouterLogin runs OpenRouter's variant of PKCE, which needs no registered client and yields a lasting key.
func OpenRouterLogin(ctx context.Context, via *http.Client, person Prompter) (*oauth2.Token, error) {
	verifier := oauth2.GenerateVerifier()
	// OpenRouter returns no state, so a secret path stands in for it.
	back, err := listen(defaultRedirect+"/"+rand.Text(), "", Issuer{})
	if err != nil {
		return nil, err
	}
	defer back.Close()
	person.ShowURL("https://openrouter.ai/auth?" + url.Values{
		"callback_url":          {back.Address()},
		"code_challenge":        {oauth2.S256ChallengeFromVerifier(verifier)},
		"code_challenge_method": {"S256"},
	}.Encode())
	code, err := back.wait(ctx, person)
	if err != nil {
		return nil, err
	}
	return openRouterKey(ctx, via, code, verifier)
}

func openRouterKey(ctx context.Context, via *http.Client, code, verifier string) (*oauth2.Token, error) {
	body := jsonx.MustMarshal(map[string]string{
		"code": code, "code_verifier": verifier, "code_challenge_method": "S256",
	})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://openrouter.ai/api/v1/auth/keys",
		bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := via.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if err != nil {
		return nil, fmt.Errorf("read OpenRouter's answer: %w", err)
	}
	var reply struct {
		Key   string `json:"key"`
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	_ = jsonx.Unmarshal(body, &reply) // any other shape lacks a key
	switch {
	case resp.StatusCode >= http.StatusBadRequest:
		return nil, &Refusal{Status: resp.StatusCode, Reason: reply.Error.Message}
	case reply.Key == "":
		return nil, errors.New("the answer held no key")
	}
	return &oauth2.Token{AccessToken: reply.Key}, nil
}
