package client

import (
	"context"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/sys/jsonx"
)

// exchange sends a request, and once more in a new session if the old one has expired. No other failure is tried
// again, since the server may have acted on the request.
func exchange[R any](
	ctx context.Context, s *Server, caller Caller, send func(context.Context, *connection, string) (R, error),
) (result R, err error) {
	for range 2 {
		err = s.use(ctx, func(c *connection) error {
			err := c.request(ctx, caller, func(ctx context.Context, progressToken string) (err error) {
				result, err = send(ctx, c, progressToken)
				return err
			})
			if errors.Is(err, errSessionGone) {
				<-c.ctx.Done()
			}
			return err
		})
		if !errors.Is(err, errSessionGone) {
			break
		}
	}
	return result, err
}

// CallTool takes the arguments as an object. The result's StructuredContent, if it has any, is a jsonx.Value.
func (s *Server) CallTool(
	ctx context.Context, caller Caller, name string, args jsonx.Value,
) (*mcp.CallToolResult, error) {
	return exchange(ctx, s, caller,
		func(ctx context.Context, c *connection, progressToken string) (*mcp.CallToolResult, error) {
			result, err := c.session.CallTool(ctx, &mcp.CallToolParams{
				Meta: mcp.Meta{"progressToken": progressToken}, Name: name, Arguments: args,
			})
			if err != nil {
				return nil, err
			}
			if structured, ok := result.StructuredContent.(string); ok {
				if result.IsError {
					structured = c.secrets.without(structured)
				}
				result.StructuredContent = jsonx.Value(structured)
			}
			if result.IsError {
				for _, part := range result.Content {
					if failure, ok := part.(*mcp.TextContent); ok {
						failure.Text = c.secrets.without(failure.Text)
					}
				}
			}
			return result, nil
		})
}

// GetPrompt has the server write a prompt.
func (s *Server) GetPrompt(
	ctx context.Context, caller Caller, name string, args map[string]string,
) (*mcp.GetPromptResult, error) {
	return exchange(ctx, s, caller, func(ctx context.Context, c *connection, _ string) (*mcp.GetPromptResult, error) {
		return c.session.GetPrompt(ctx, &mcp.GetPromptParams{Name: name, Arguments: args})
	})
}

// ReadResource returns what is at a URI.
func (s *Server) ReadResource(ctx context.Context, caller Caller, uri string) (*mcp.ReadResourceResult, error) {
	return exchange(ctx, s, caller,
		func(ctx context.Context, c *connection, _ string) (*mcp.ReadResourceResult, error) {
			return c.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
		})
}

// Resources asks for the resources as they are now, since few servers announce changes to them.
func (s *Server) Resources(ctx context.Context) ([]cache.Resource, error) {
	return exchange(ctx, s, Caller{}, func(ctx context.Context, c *connection, _ string) ([]cache.Resource, error) {
		if offers(c.session).Resources == nil {
			return nil, nil
		}
		listed, err := listResources(ctx, c.session, maxListed)
		return slices.DeleteFunc(listed, lacksURI), err
	})
}
