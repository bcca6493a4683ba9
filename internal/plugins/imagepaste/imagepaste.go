// Package imagepaste attaches images to a prompt: from the clipboard, and from files dropped on the terminal.
package imagepaste

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"

	"archimedes/internal/sys/images"
	"archimedes/internal/term/clipboard"
	"archimedes/internal/term/keys"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

const maxBytes = 20 << 20

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          "image-paste",
		Key:         "imagePaste",
		Description: "Attaches images from the clipboard and from dropped files",
		View:        startView,
	}
}

func startView(terminal view.Terminal) {
	p := &paster{terminal: terminal}
	binding := keys.Binding{
		Action: "app.clipboard.pasteImage", Keys: []string{"ctrl+v"}, Help: "Paste an image, or else text",
	}
	if runtime.GOOS == "windows" || terminal.Env().Get("WSL_DISTRO_NAME") != "" {
		binding.Keys = []string{"alt+v", "ctrl+v"} // Windows Terminal keeps Ctrl+V, unless told otherwise
	}
	terminal.AddShortcut(binding, func() { terminal.Go(p.pasteClipboard) })
	terminal.OnPaste(p.attachDropped)
	terminal.OnStatus(func(status view.Status) { p.model = status.Model })
}

type paster struct {
	terminal view.Terminal
	model    *llm.Model
}

func (p *paster) pasteClipboard(ctx context.Context) (then func()) {
	env := p.terminal.Env()
	data, err := clipboard.ReadImage(ctx, env)
	if err == nil {
		image, err := blockOf(data)
		return func() { p.attach(image, "", err) }
	}
	var text string
	if errors.Is(err, clipboard.ErrNoImage) {
		text, err = clipboard.ReadText(ctx, env)
	}
	return func() {
		switch {
		case err != nil:
			p.terminal.Notify(protocol.SeverityWarning, "nothing was pasted: "+err.Error())
		case text == "":
			p.terminal.Notify(protocol.SeverityInfo, "The clipboard holds no image or text.")
		default:
			p.terminal.Insert(text)
			p.attachDropped(text)
		}
	}
}

// attachDropped puts images in place of their paths. Any other path stays, for the model to read.
func (p *paster) attachDropped(text string) {
	p.terminal.Go(func(context.Context) func() {
		var attachments []func()
		for _, file := range droppedFiles(p.terminal.Env(), text, runtime.GOOS == "windows") {
			if image, isImage, err := readImage(file.path); isImage {
				if err != nil {
					err = fmt.Errorf("%s: %w", filepath.Base(file.path), err)
				}
				attachments = append(attachments, func() { p.attach(image, file.written, err) })
			}
		}
		return func() {
			for _, attach := range attachments {
				attach()
			}
		}
	})
}

func (p *paster) attach(image llm.Block, replacing string, err error) {
	if err != nil {
		p.terminal.Notify(protocol.SeverityWarning, "nothing was attached: "+err.Error())
		return
	}
	p.terminal.Attach(image, replacing)
	if p.model != nil && !p.model.SeesImages() {
		p.terminal.Notify(protocol.SeverityWarning, p.model.ID+" does not take images; /model chooses another")
	}
}

// readImage goes by what a file holds, whatever its name.
func readImage(path string) (image llm.Block, isImage bool, err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return llm.Block{}, false, err // opening a pipe would wait
	}
	file, err := os.Open(path)
	if err != nil {
		return llm.Block{}, false, err
	}
	defer file.Close()
	head := make([]byte, images.SniffBytes)
	if size, _ := file.ReadAt(head, 0); images.Sniff(head[:size]) == "" {
		return llm.Block{}, false, nil
	}
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err == nil {
		image, err = blockOf(data)
	}
	return image, true, err
}

// blockOf finds a damaged image now, while the person can fetch another. The engine scales it for each model.
func blockOf(data []byte) (llm.Block, error) {
	if len(data) > maxBytes {
		return llm.Block{}, fmt.Errorf("the image is over the limit of %d MiB; scale it down first", maxBytes>>20)
	}
	encoded := base64.StdEncoding.EncodedLen(maxBytes)
	anySize := llm.ImageSize{MaxWidth: math.MaxInt, MaxHeight: math.MaxInt, MaxBytes: encoded}
	image, _, err := images.Fit(llm.Image("", base64.StdEncoding.EncodeToString(data)), anySize)
	return image, err
}
