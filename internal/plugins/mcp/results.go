package mcp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"mime"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"archimedes/internal/sys/images"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/tool"
)

const (
	// maxTextBytes of a result reach the model, as of a command's output.
	maxTextBytes = shell.MaxBytes
	maxImages    = 10
	// maxBlocks bounds the files that one result can leave behind.
	maxBlocks = 10_000
)

func (a *agent) toolResult(server string, answer *sdk.CallToolResult) tool.Result {
	var content llm.Content
	for _, part := range answer.Content[:min(len(answer.Content), maxBlocks)] {
		content = append(content, a.blocks(server, part)...)
	}
	if left := len(answer.Content) - maxBlocks; left > 0 {
		content = append(content,
			llm.Text(fmt.Sprintf("[%d more parts are dropped: the limit is %d]", left, maxBlocks)))
	}
	if structured, ok := answer.StructuredContent.(jsonx.Value); ok && !repeats(content, structured) {
		content = append(content, llm.Text(string(structured)))
	}
	return tool.Result{Content: a.fit(content), IsError: answer.IsError}
}

// repeats reports whether a text block already says what the structured result does, as the specification advises.
// Python's servers wrap what is no object in {"result": …}.
func repeats(content llm.Content, result jsonx.Value) bool {
	var structured any
	_ = jsonx.UnmarshalExact(result, &structured) // what cannot be read repeats nothing
	return slices.ContainsFunc(content.Of(llm.BlockText), func(block llm.Block) bool {
		var spelled any
		if jsonx.UnmarshalExact([]byte(block.Text), &spelled) != nil {
			spelled = block.Text
		}
		return reflect.DeepEqual(structured, spelled) ||
			reflect.DeepEqual(structured, map[string]any{"result": spelled}) ||
			reflect.DeepEqual(structured, map[string]any{"result": block.Text}) ||
			reflect.DeepEqual(structured, map[string]any{"content": block.Text})
	})
}

func (a *agent) blocks(server string, part sdk.Content) llm.Content {
	switch part := part.(type) {
	case *sdk.TextContent:
		return llm.Content{llm.Text(part.Text)}
	case *sdk.ImageContent:
		return llm.Content{a.binary(part.MIMEType, part.Data)}
	case *sdk.AudioContent:
		return llm.Content{a.binary(part.MIMEType, part.Data)}
	case *sdk.EmbeddedResource:
		return a.resourceBlocks(part.Resource, true)
	case *sdk.ResourceLink:
		return llm.Content{
			llm.Text(fmt.Sprintf("[A resource of %s, for mcp to read: %s] %s", server, part.URI,
				brief(part.Name+" "+part.Description, 200))),
		}
	}
	return nil
}

func (a *agent) resourceBlocks(resource *sdk.ResourceContents, named bool) (content llm.Content) {
	if resource == nil {
		return nil
	}
	if named {
		content = llm.Content{llm.Text("[" + resource.URI + "]")}
	}
	switch {
	case resource.Blob == nil:
		return append(content, llm.Text(resource.Text))
	case strings.HasPrefix(resource.MIMEType, "text/") && utf8.Valid(resource.Blob):
		return append(content, llm.Text(string(resource.Blob)))
	}
	return append(content, a.binary(resource.MIMEType, resource.Blob))
}

// binary returns an image that the model can be shown, or else where the data is saved.
func (a *agent) binary(mimeType string, data []byte) llm.Block {
	if sniffed := images.Sniff(data[:min(len(data), images.SniffBytes)]); sniffed != "" {
		return llm.Image(sniffed, base64.StdEncoding.EncodeToString(data))
	}
	return a.setAside(mimeType, data)
}

func (a *agent) setAside(mimeType string, data []byte) llm.Block {
	extensions, _ := mime.ExtensionsByType(mimeType)
	return llm.Text(fmt.Sprintf("[%.100s, %d bytes, %s]", cmp.Or(mimeType, "Data"), len(data),
		a.save(data, cmp.Or(append(extensions, ".bin")...))))
}

// fit makes content into one text and a few images. What is too much goes to files, which the text names.
func (a *agent) fit(content llm.Content) llm.Content {
	var texts []string
	var shown llm.Content
	for _, block := range content {
		if block.Type == llm.BlockImage {
			if len(shown) < maxImages {
				if fitted, note, err := images.Fit(block, llm.ImageSize{}); err == nil {
					shown = append(shown, fitted)
					texts = append(texts, note)
					continue
				}
			}
			data, _ := base64.StdEncoding.DecodeString(block.Data) // binary encoded it
			block = a.setAside(block.MimeType, data)
		}
		texts = append(texts, block.Text)
	}
	text := strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
	if len(text) > maxTextBytes {
		text = a.host.Secrets().Mask(text)
	}
	if len(text) > maxTextBytes {
		text = fmt.Sprintf("%s\n\n[Cut after %d of %d bytes. All of it is %s]",
			strings.ToValidUTF8(text[:maxTextBytes], ""), maxTextBytes, len(text), a.save([]byte(text), ".txt"))
	}
	if text == "" && shown != nil {
		return shown
	}
	return append(llm.Content{llm.Text(cmp.Or(text, "(no output)"))}, shown...)
}

// save writes a file that only the user can read, and says where, or why not.
func (a *agent) save(data []byte, extension string) string {
	file, err := os.CreateTemp(a.host.Shell("").Env.Get("TMPDIR"), "archimedes-mcp-*"+extension)
	if err != nil {
		return "not saved: " + err.Error()
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "not saved: " + err.Error()
	}
	return "in " + file.Name()
}
