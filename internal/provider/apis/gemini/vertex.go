package gemini

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

var namesVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/v\d+(beta\d*)?(/|\?|$)`) })

// VertexCodec is the wire.Codec of the same API on Vertex AI. Its base URL leads up to "publishers", and so names
// the project and the location, if there are any.
func VertexCodec(req *llm.Request, reply *wire.Reply) (*wire.Exchange, error) {
	exchange, err := Codec(req, reply)
	if err != nil {
		return nil, err
	}
	base, resource := wire.BaseURL(req), req.Model.ID
	switch first, rest, nested := strings.Cut(resource, "/"); {
	case !nested:
		resource = "publishers/google/models/" + url.PathEscape(resource)
	case first == "projects": // A tuned model's endpoint says where it is.
		base, _, _ = strings.Cut(base, "/projects/")
	case first != "publishers" && first != "models":
		resource = "publishers/" + first + "/models/" + rest
	}
	if !namesVersion().MatchString(base) {
		resource = "v1/" + resource
	}
	exchange.BaseURL, exchange.Path = base, resource+":streamGenerateContent"
	if project := req.Access.Env.Get("GOOGLE_CLOUD_QUOTA_PROJECT"); project != "" && req.Access.Bearer {
		exchange.Header = http.Header{"X-Goog-User-Project": {project}}
	}
	return exchange, nil
}
