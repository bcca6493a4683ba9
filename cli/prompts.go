package cli

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"archimedes/internal/agent/tools"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/images"
	"archimedes/internal/sys/tasks"
	"archimedes/internal/term"
	"archimedes/llm"
	"archimedes/protocol"
)

const (
	maxAttachmentSize = 64 << 20
	stdinPatience     = 3 * time.Second
)

// prompts returns one prompt for each message. Piped input and the @files go in front of the first.
func (l launcher) prompts(ctx context.Context, args []string) ([]*protocol.Prompt, error) {
	if l.flags.mode == "rpc" {
		if len(args) > 0 {
			return nil, errors.New("--mode rpc takes no messages or @files: send them with the prompt command")
		}
		return nil, nil
	}
	piped, err := tasks.Await(ctx, l.pipedInput)
	if err != nil {
		return nil, err
	}
	first := new(protocol.Prompt)
	parts, messages := []string{piped}, []string(nil)
	for _, arg := range args {
		path, isFile := strings.CutPrefix(arg, "@")
		if !isFile {
			messages = append(messages, arg)
			continue
		}
		resolved := tools.ResolvePath(l.Env, l.WorkDir, path)
		content, err := tasks.Await(ctx, func() (llm.Content, error) { return attach(resolved, l.editor.unsaved(ctx)) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", arg, err)
		}
		parts = append(parts, content.Text())
		first.Images = append(first.Images, content.Of(llm.BlockImage)...)
	}
	if len(messages) > 0 {
		parts, messages = append(parts, messages[0]), messages[1:]
	}
	first.Message = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	if first.Message == "" {
		return nil, nil
	}
	prompts := []*protocol.Prompt{first}
	for _, message := range messages {
		prompts = append(prompts, &protocol.Prompt{Message: message})
	}
	return prompts, nil
}

func (p *process) pipedInput() (string, error) {
	if isTerminal(p.stdin) {
		return "", nil
	}
	// A program that starts us and leaves stdin open would otherwise see a hang.
	notice := time.AfterFunc(stdinPatience, func() {
		term.Complain(p.stderr, "waiting for the end of stdin, which is part of the prompt; if there is none, "+
			"close it or add < "+os.DevNull)
	})
	defer notice.Stop()
	text, err := config.ReadTextFrom(p.stdin, "the piped input")
	return strings.TrimRight(string(text), " \t\r\n"), err
}

// attach returns a file in the tags that Pi puts around one, and its image if it is one.
func attach(path string, unsaved buffers.Unsaved) (llm.Content, error) {
	data, err := readAttachment(path, unsaved)
	if err != nil {
		return nil, err
	}
	if len(data) > maxAttachmentSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MB", maxAttachmentSize>>20)
	}
	if mimeType := images.Sniff(data); mimeType != "" {
		image := llm.Image(mimeType, base64.StdEncoding.EncodeToString(data))
		return llm.Content{llm.Text(fmt.Sprintf(`<file name="%s"></file>`, path)), image}, nil
	}
	text, err := config.ReadTextFrom(bytes.NewReader(data), "it")
	if err == nil && bytes.IndexByte(text, 0) >= 0 {
		err = errors.New("it is neither text nor a PNG, JPEG, GIF, WebP or BMP image")
	}
	tagged := fmt.Sprintf("<file name=\"%s\">\n%s\n</file>", path, bytes.TrimRight(text, "\r\n"))
	return llm.Content{llm.Text(tagged)}, err
}

func readAttachment(path string, unsaved buffers.Unsaved) ([]byte, error) {
	if content, found := unsaved.Of(path); found {
		return content, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxAttachmentSize+1))
}
