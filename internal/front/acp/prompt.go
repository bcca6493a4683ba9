package acp

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/llm"
	"archimedes/protocol"
)

// promptOf names each resource where the person put it. Contents follow the text, so that a command stays first.
func promptOf(blocks []sdk.ContentBlock) (*protocol.Prompt, error) {
	prompt := &protocol.Prompt{StreamingBehavior: protocol.AsFollowUp}
	var text, files strings.Builder
	mention := func(uri string) string {
		if said := text.String(); said != "" && strings.TrimRight(said, " \t\n(") == said {
			text.WriteByte(' ')
		}
		name := nameOf(uri)
		text.WriteString(name)
		return name
	}
	for i, block := range blocks {
		switch {
		case block.Text != nil:
			if i > 0 && blocks[i-1].Text != nil {
				text.WriteByte('\n')
			} else if text.Len() > 0 && strings.TrimLeft(block.Text.Text, " \t\n.,;:?!)") == block.Text.Text {
				text.WriteByte(' ')
			}
			text.WriteString(block.Text.Text)
		case block.Image != nil:
			prompt.Images = append(prompt.Images, llm.Image(block.Image.MimeType, block.Image.Data))
		case block.ResourceLink != nil:
			mention(block.ResourceLink.Uri)
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			file := block.Resource.Resource.TextResourceContents
			fmt.Fprintf(&files, "\n\n<file name=\"%s\">\n%s\n</file>", html.EscapeString(mention(file.Uri)), file.Text)
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			blob := block.Resource.Resource.BlobResourceContents
			mention(blob.Uri)
			if blob.MimeType != nil && strings.HasPrefix(*blob.MimeType, "image/") {
				prompt.Images = append(prompt.Images, llm.Image(*blob.MimeType, blob.Blob))
			} else {
				text.WriteString(" (binary, not attached)")
			}
		default:
			return nil, errors.New("a prompt takes only text, images and resources")
		}
	}
	prompt.Message = text.String() + files.String()
	return prompt, nil
}

// nameOf returns a local file's path, with the fragment in which editors give lines, and any other URI as it is.
func nameOf(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" || address.Host != "" || address.Path == "" {
		return uri
	}
	path := address.Path
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	path = filepath.FromSlash(path)
	if address.Fragment != "" {
		path += "#" + address.Fragment
	}
	return path
}
