package responses

import (
	"cmp"
	"net/url"
	"strings"

	"archimedes/internal/provider/wire"
)

func (e *encoder) adaptToAzure(exchange *wire.Exchange) {
	exchange.KeyHeader, exchange.Header = "Api-Key", nil
	if !strings.Contains(wire.BaseURL(e.req), "api-version=") {
		version := strings.TrimSpace(e.req.Access.Env.Get("AZURE_OPENAI_API_VERSION"))
		exchange.Query = "api-version=" + url.QueryEscape(cmp.Or(version, "v1"))
	}
}
