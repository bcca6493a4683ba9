// Package oauth signs a person in to a provider, by PKCE or by device code, and refreshes the token.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/oauth2"

	"archimedes/internal/sys/i18n"
)

// Prompter is how a sign-in reaches the person.
type Prompter interface {
	// ShowURL gives the web page at which to sign in. It must not wait.
	ShowURL(address string)
	// ShowCode gives a web page and the code to enter there. It must not wait.
	ShowCode(address, code string)
	// AskText waits for a line until ctx ends. It returns io.EOF if nobody can type one.
	AskText(ctx context.Context, question i18n.ID) (string, error)
}

// Client is an application that is registered with a provider, as models.json describes it.
type Client struct {
	ID string `json:"clientId"`
	// Secret is for the providers that give one even to an installed application.
	Secret           string   `json:"clientSecret"`
	AuthorizationURL string   `json:"authorizationUrl"`
	DeviceURL        string   `json:"deviceAuthorizationUrl"`
	TokenURL         string   `json:"tokenUrl"`
	Scopes           []string `json:"scopes"`
	// RedirectURI pins the callback's path and, if it has one, its port.
	RedirectURI string `json:"redirectUri"`
	// Issuer, if set, must be the iss of the callback.
	Issuer string `json:"issuer"`
}

// Validate names the first field that is missing or unsafe.
func (c *Client) Validate() error {
	if c.ID == "" || c.TokenURL == "" || c.AuthorizationURL == "" && c.DeviceURL == "" {
		return errors.New("needs clientId, tokenUrl, and authorizationUrl or deviceAuthorizationUrl")
	}
	for _, address := range []string{c.AuthorizationURL, c.DeviceURL, c.TokenURL} {
		if address != "" && !SafeURL(address) {
			return fmt.Errorf("has the address %q: use https, or http on this machine", address)
		}
	}
	if !IsLocal(cmp.Or(c.RedirectURI, defaultRedirect)) {
		return errors.New("needs a redirectUri on this machine, such as http://127.0.0.1:8976/callback")
	}
	return nil
}

// Refresh trades a refresh token for new tokens.
func (c *Client) Refresh(ctx context.Context, via *http.Client, refreshToken string) (*oauth2.Token, error) {
	token, err := c.config().TokenSource(using(ctx, via), &oauth2.Token{RefreshToken: refreshToken}).Token()
	return token, plain(err)
}

// DeviceLogin shows a code and waits until the person has entered it, on any device.
func (c *Client) DeviceLogin(ctx context.Context, via *http.Client, person Prompter) (*oauth2.Token, error) {
	ctx = using(ctx, via)
	grant, err := c.config().DeviceAuth(ctx)
	if err != nil {
		return nil, plain(err)
	}
	page := cmp.Or(grant.VerificationURIComplete, grant.VerificationURI)
	if !SafeURL(page) || !printable(grant.UserCode) {
		return nil, fmt.Errorf("refusing the code %q at %q: it must be plain text, and the page https",
			grant.UserCode, page)
	}
	person.ShowCode(page, grant.UserCode)
	token, err := c.config().DeviceAccessToken(ctx, grant)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, errors.New("the code expired before it was entered: try again")
	}
	return token, plain(err)
}

func (c *Client) config() *oauth2.Config {
	return &oauth2.Config{ClientID: c.ID, ClientSecret: c.Secret, Scopes: c.Scopes, Endpoint: oauth2.Endpoint{
		AuthURL: c.AuthorizationURL, DeviceAuthURL: c.DeviceURL, TokenURL: c.TokenURL,
		// Detecting the style would send a single-use code or token twice.
		AuthStyle: oauth2.AuthStyleInParams,
	}}
}

func using(ctx context.Context, via *http.Client) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, via)
}

// Refusal is a provider's answer that it will not give a token.
type Refusal struct {
	// Status is the HTTP status, or 0 for an answer by way of the browser.
	Status int
	Reason string
}

func (e *Refusal) Error() string {
	return "the provider answered " + strconv.Quote(cmp.Or(e.Reason, http.StatusText(e.Status)))
}

// plain drops the body of a reply, which the library would print and which may echo a token.
func plain(err error) error {
	if reply, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return &Refusal{Status: reply.Response.StatusCode, Reason: reason(reply.ErrorCode, reply.ErrorDescription)}
	}
	return err
}

func reason(code, description string) string { return strings.Trim(code+": "+description, ": ") }

// SafeURL reports whether an address is https, or http on this machine.
func SafeURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && printable(address) &&
		(u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && IsLoopback(u))
}

// IsLocal reports whether an address is http on this machine, as a callback's must be.
func IsLocal(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "http" && IsLoopback(u)
}

// IsLoopback reports whether an address is on this machine.
func IsLoopback(u *url.URL) bool {
	ip, err := netip.ParseAddr(u.Hostname())
	return strings.EqualFold(u.Hostname(), "localhost") || err == nil && ip.IsLoopback()
}

func printable(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) })
}

// IsOutage reports whether a status tells of the server's trouble, and not of the request.
func IsOutage(status int) bool {
	return status >= http.StatusInternalServerError ||
		status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}
