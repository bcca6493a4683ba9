package responses

import (
	"encoding/base64"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func (e *encoder) adaptToCodex(exchange *wire.Exchange) error {
	account := accountOf(e.req.Access.Key)
	if account == "" {
		return wire.Failure(llm.Unauthorized, "%s needs a ChatGPT sign-in, and the key names no account: "+
			"sign in with /login in Pi", e.req.Model)
	}
	switch base := strings.TrimRight(wire.BaseURL(e.req), "/"); {
	case strings.HasSuffix(base, "/codex/responses"):
		exchange.Path = ""
	case !strings.HasSuffix(base, "/codex"):
		exchange.Path = "codex/responses"
	}
	exchange.Header.Set("Chatgpt-Account-Id", account)
	exchange.Header.Set("Originator", "archimedes")
	exchange.Header.Set("Openai-Beta", "responses=experimental")
	exchange.Header.Set("Accept", "text/event-stream")
	e.fields["text"] = wire.Object{"verbosity": "low"}
	e.fields["include"] = []string{"reasoning.encrypted_content"}
	e.fields["tool_choice"] = "auto"
	e.fields["parallel_tool_calls"] = true
	return nil
}

// accountOf reads the account from the claims of a sign-in's token. The server checks the token itself.
func accountOf(token string) string {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(encoded, "="))
	var claims struct {
		Auth struct {
			Account string `json:"chatgpt_account_id"`
		} `json:"https://api.openai.com/auth"`
	}
	if err != nil || jsonx.Unmarshal(payload, &claims) != nil {
		return ""
	}
	return claims.Auth.Account
}
