package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/store/config"
)

const assertionLifetime = 5 * time.Minute

// assertion proves the client's identity with its private key (RFC 7523).
func (g *grants) assertion(ctx context.Context, p *provider) (string, error) {
	pem, err := g.privateKey(ctx)
	if err != nil {
		return "", err
	}
	key, usual, err := parseKey(pem)
	if err != nil {
		return "", err
	}
	algorithm := cmp.Or(g.config.SigningAlgorithm, usual)
	method := jwt.GetSigningMethod(algorithm)
	if method == nil {
		return "", fmt.Errorf("the signingAlgorithm %q is unknown; this key takes %s", algorithm, usual)
	}
	now := time.Now()
	token := jwt.NewWithClaims(method, jwt.MapClaims{
		"iss": g.config.ClientID, "sub": g.config.ClientID, "aud": p.Issuer,
		"jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(assertionLifetime).Unix(),
	})
	if g.config.KeyID != "" {
		token.Header["kid"] = g.config.KeyID
	}
	signed, err := token.SignedString(key)
	if err != nil {
		return "", fmt.Errorf("the private key cannot sign with %s; it takes %s", algorithm, usual)
	}
	return signed, nil
}

func (g *grants) privateKey(ctx context.Context) ([]byte, error) {
	if file := g.config.PrivateKeyFile; file != "" {
		file, _, err := servers.Substitute(g.opts.Env, g.opts.WorkDir, file)
		if err != nil {
			return nil, fmt.Errorf("privateKeyFile: %w", err)
		}
		return config.ReadText(g.opts.Env.Abs(g.opts.WorkDir, file))
	}
	pem, err := g.expand(ctx, "privateKey", g.config.PrivateKey)
	return []byte(pem), err
}

// parseKey also returns the usual algorithm for the key.
func parseKey(pem []byte) (key any, algorithm string, _ error) {
	// "openssl ecparam -genkey" writes the curve's name before the key.
	if _, rest, found := strings.Cut(string(pem), "-----END EC PARAMETERS-----"); found {
		pem = []byte(rest)
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		return key, "ES" + strconv.Itoa(min(key.Params().BitSize, 512)), nil
	}
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return key, "RS256", nil
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(pem); err == nil {
		return key, "EdDSA", nil
	}
	return nil, "", errors.New("the private key must be an RSA, EC or Ed25519 key in PEM, without a passphrase")
}
