package signin

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/jsonx"
)

// grants gets tokens from the authorization server, and keeps none.
type grants struct {
	settings
	discovery *discovery
}

// redeem trades a grant for tokens, as the configured client or else as c.
func (g *grants) redeem(ctx context.Context, p *provider, c client, form url.Values) (_ tokens, err error) {
	if g.config.ClientID != "" {
		c = client{ID: g.config.ClientID, Secret: g.config.ClientSecret}
		if g.config.ExpandsSecret {
			c.Secret, err = g.expand(ctx, "clientSecret", c.Secret)
			if err != nil {
				return tokens{}, err
			}
		}
	}
	if g.config.PrivateKey+g.config.PrivateKeyFile != "" {
		assertion, err := g.assertion(ctx, p)
		if err != nil {
			return tokens{}, err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	}
	if c.Method == "" {
		c.Method = p.firstMethod(secretInForm, secretInHeader, noSecret)
	}
	form.Set("resource", p.resource)
	t, err := g.requestTokens(ctx, p.TokenEndpoint, c, form)
	t.Issuer = p.Issuer
	return t, err
}

// requestTokens does without package oauth2, which fails on an expires_in that is empty or has a fraction.
func (g *grants) requestTokens(ctx context.Context, endpoint string, c client, form url.Values) (tokens, error) {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	if c.Secret != "" && c.Method == secretInHeader {
		pair := url.QueryEscape(c.ID) + ":" + url.QueryEscape(c.Secret)
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	} else {
		form.Set("client_id", c.ID)
		form.Set("client_secret", c.Secret)
	}
	maps.DeleteFunc(form, func(_ string, values []string) bool { return slices.Contains(values, "") })
	var reply struct {
		Access    string      `json:"access_token"`
		Refresh   string      `json:"refresh_token"`
		Scope     any         `json:"scope"`
		ExpiresIn jsonx.Value `json:"expires_in"`
	}
	if err := g.http.post(ctx, endpoint, header, form.Encode(), &reply); err != nil {
		return tokens{}, err
	}
	if reply.Access == "" || !httpguts.ValidHeaderFieldValue(reply.Access) {
		return tokens{}, errors.New("the provider's answer holds no usable token")
	}
	t := tokens{Access: reply.Access, Refresh: reply.Refresh}
	t.Scope, _ = reply.Scope.(string)
	seconds, _ := strconv.ParseFloat(strings.Trim(string(reply.ExpiresIn), `"`), 64)
	if 0 < seconds && seconds < math.MaxInt32 {
		t.ExpiresAt = float64(time.Now().Unix()) + seconds
	}
	return t, nil
}

func (g *grants) expand(ctx context.Context, field, text string) (string, error) {
	text, err := servers.Expand(ctx, g.opts.Env, g.opts.WorkDir, text)
	if err != nil {
		return "", fmt.Errorf("%s: %w", field, err)
	}
	return text, nil
}
