package cloud

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"archimedes/llm"
)

type azure struct{}

func (azure) Detect(Account) string { return "" }

func (azure) Setup() Setup {
	return Setup{
		Variables: " and AZURE_OPENAI_BASE_URL",
		WithKey: []Question{
			{
				Variable: "AZURE_OPENAI_BASE_URL", Text: "Endpoint, such as https://NAME.openai.azure.com",
				Optional: true,
			},
		},
	}
}

func (azure) Authorize(_ context.Context, account Account, model *llm.Model, access *llm.Access) error {
	address := account.get("AZURE_OPENAI_BASE_URL")
	switch resource := account.get("AZURE_OPENAI_RESOURCE_NAME"); {
	case account.Custom:
		address = model.BaseURL
	case address != "" || resource == "":
	case !isLabel(resource):
		return errors.New("AZURE_OPENAI_RESOURCE_NAME must be a bare name: an address goes in AZURE_OPENAI_BASE_URL")
	default:
		address = "https://" + resource + ".openai.azure.com"
	}
	endpoint, err := url.Parse(cmp.Or(address, model.BaseURL))
	if err != nil || endpoint.Host == "" {
		return errors.New("set AZURE_OPENAI_BASE_URL to an endpoint such as https://NAME.openai.azure.com, " +
			"or AZURE_OPENAI_RESOURCE_NAME to the NAME")
	}
	if isFromPortal(endpoint) {
		endpoint.Path, endpoint.RawQuery = "/openai/v1", ""
	}
	access.BaseURL = endpoint.String()
	for pair := range strings.SplitSeq(account.get("AZURE_OPENAI_DEPLOYMENT_NAME_MAP"), ",") {
		if id, deployment, _ := strings.Cut(pair, "="); strings.TrimSpace(id) == model.ID {
			access.Deployment = strings.TrimSpace(deployment)
		}
	}
	return nil
}

// isFromPortal reports whether an address is one of the forms in which Azure shows a resource's endpoint.
func isFromPortal(endpoint *url.URL) bool {
	_, domain, _ := strings.Cut(strings.ToLower(endpoint.Hostname()), ".")
	domains := []string{"openai.azure.com", "cognitiveservices.azure.com", "ai.azure.com", "services.ai.azure.com"}
	paths := []string{"", "/openai", "/openai/responses", "/openai/v1/responses", "/openai/v1/chat/completions"}
	return slices.Contains(domains, domain) && slices.Contains(paths, strings.TrimRight(endpoint.Path, "/"))
}
