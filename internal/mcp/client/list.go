package client

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/sys/jsonx"
)

const (
	// maxListed is where a list is cut, so that one without end has one. Fewer resources are kept in the cache.
	maxListed          = 10_000
	maxCachedResources = 200
	// extrasPatience keeps slow lists of prompts and resources from holding up the tools.
	extrasPatience = 5 * time.Second
)

func offers(session *mcp.ClientSession) *mcp.ServerCapabilities {
	return cmp.Or(session.InitializeResult().Capabilities, new(mcp.ServerCapabilities))
}

// list asks what the server offers. A server is of use without its prompts and resources, so only the tools must be
// had.
func (c *connection) list(session *mcp.ClientSession) (*cache.Catalog, error) {
	spec, offered := c.server.spec, offers(session)
	catalog := &cache.Catalog{
		Hash: spec.Hash, Instructions: session.InitializeResult().Instructions, CachedAt: time.Now().UnixMilli(),
	}
	err := c.request(c.ctx, Caller{}, func(ctx context.Context, _ string) (err error) {
		if offered.Tools != nil || offered.Prompts == nil && offered.Resources == nil {
			catalog.Tools, err = collect(session.Tools(ctx, nil), maxListed, describeTool)
		}
		return err
	})
	if err != nil && (offered.Tools != nil || isOurs(err) || c.ctx.Err() != nil) {
		return nil, fmt.Errorf("list its tools: %w", err)
	}
	ctx, cancel := context.WithTimeout(c.ctx, min(extrasPatience, spec.Timeout/2))
	defer cancel()
	if offered.Prompts != nil {
		catalog.Prompts, _ = collect(session.Prompts(ctx, nil), maxListed, describePrompt)
	}
	if offered.Resources != nil {
		catalog.Templates, _ = collect(session.ResourceTemplates(ctx, nil), maxCachedResources,
			func(t *mcp.ResourceTemplate) (cache.Resource, bool) {
				return describeResource(&mcp.Resource{
					URI: t.URITemplate, Name: t.Name, Description: t.Description, MIMEType: t.MIMEType,
				})
			})
		catalog.Resources, _ = listResources(ctx, session, maxCachedResources)
	}
	catalog.Tools = drop(catalog, "tools without a name", catalog.Tools, func(t cache.Tool) bool {
		return t.Name == ""
	})
	catalog.Prompts = drop(catalog, "prompts without a name", catalog.Prompts, func(p cache.Prompt) bool {
		return p.Name == ""
	})
	catalog.Resources = drop(catalog, "resources without a URI", catalog.Resources, lacksURI)
	catalog.Templates = drop(catalog, "resource templates without a URI", catalog.Templates, lacksURI)
	return catalog, context.Cause(c.ctx)
}

// drop takes the useless items out of a list, and has the catalogue say so.
func drop[T any](catalog *cache.Catalog, what string, items []T, useless func(T) bool) []T {
	kept := slices.DeleteFunc(items, useless)
	if len(kept) < len(items) {
		catalog.Dropped = append(catalog.Dropped, fmt.Sprintf("%s (%d)", what, len(items)-len(kept)))
	}
	return kept
}

func lacksURI(r cache.Resource) bool { return r.URI == "" }

func listResources(ctx context.Context, session *mcp.ClientSession, limit int) ([]cache.Resource, error) {
	return collect(session.Resources(ctx, nil), limit, describeResource)
}

func collect[From, To any](
	items iter.Seq2[*From, error], limit int, convert func(*From) (To, bool),
) (all []To, _ error) {
	for item, err := range items {
		limit--
		if err != nil || limit < 0 {
			return all, err
		}
		if item != nil {
			if converted, ok := convert(item); ok {
				all = append(all, converted)
			}
		}
	}
	return all, nil
}

func describeTool(t *mcp.Tool) (cache.Tool, bool) {
	schema, _ := t.Meta[exactSchema].(string)
	return cache.Tool{
		Name: t.Name, Description: cmp.Or(t.Description, t.Title), Schema: jsonx.Value(schema),
		ReadOnly: t.Annotations != nil && t.Annotations.ReadOnlyHint,
	}, true
}

func describePrompt(p *mcp.Prompt) (cache.Prompt, bool) {
	prompt := cache.Prompt{Name: p.Name, Description: cmp.Or(p.Description, p.Title)}
	for _, argument := range p.Arguments {
		if argument.Name != "" {
			prompt.Arguments = append(prompt.Arguments, cache.Argument{
				Name: argument.Name, Description: argument.Description, Required: argument.Required,
			})
		}
	}
	return prompt, true
}

// describeResource leaves out the pages of MCP Apps, which are for a client to draw.
func describeResource(r *mcp.Resource) (cache.Resource, bool) {
	return cache.Resource{URI: r.URI, Name: r.Name, Description: r.Description, MIMEType: r.MIMEType},
		!strings.HasPrefix(r.URI, "ui://")
}
