package clipboard

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// typed is a clipboard that lists the types it can give. The list comes first, because xclip, as the clipboard's
// owner, answers a request for any type with whatever it holds.
type typed struct {
	runner
	// paste lacks its last argument, the type.
	copy, list, paste []string
	// empty is what list may complain of when nothing is copied.
	empty []string
}

func wayland(r runner) tool {
	return typed{
		runner: r,
		copy:   []string{"wl-copy", "--type", "text/plain;charset=utf-8"},
		list:   []string{"wl-paste", "--list-types"},
		paste:  []string{"wl-paste", "--no-newline", "--type"},
		empty:  []string{"No selection", "Nothing is copied"},
	}
}

func xclip(r runner) tool {
	return typed{
		runner: r,
		copy:   []string{"xclip", "-selection", "clipboard", "-in"},
		list:   []string{"xclip", "-selection", "clipboard", "-out", "-target", "TARGETS"},
		paste:  []string{"xclip", "-selection", "clipboard", "-out", "-target"},
		empty:  []string{"not available", "no owner"},
	}
}

func (t typed) writeText(ctx context.Context, text string) error { return t.feed(ctx, text, t.copy...) }

// readText takes the addresses of files that a file manager copied, if there is no other text.
func (t typed) readText(ctx context.Context) ([]byte, error) {
	return t.readFirst(ctx, "text/plain;charset=utf-8", "UTF8_STRING", "text/plain", "STRING", "text/uri-list")
}

func (t typed) readImage(ctx context.Context) ([]byte, error) {
	return t.readFirst(ctx, "image/png", "image/jpeg", "image/webp", "image/gif", "image/bmp")
}

func (t typed) readFirst(ctx context.Context, wanted ...string) ([]byte, error) {
	list, err := t.read(ctx, t.list...)
	if err != nil && !refusedWith(err, t.empty...) {
		return nil, err
	}
	offered := strings.Fields(string(list))
	for _, name := range wanted {
		if slices.Contains(offered, name) {
			return t.read(ctx, slices.Concat(t.paste, []string{name})...)
		}
	}
	return nil, nil
}

// textOnly is a clipboard without images.
type textOnly struct {
	runner
	copy, paste []string
}

func xsel(r runner) tool {
	return textOnly{r, []string{"xsel", "--clipboard", "--input"}, []string{"xsel", "--clipboard", "--output"}}
}

func termux(r runner) tool {
	return textOnly{r, []string{"termux-clipboard-set"}, []string{"termux-clipboard-get"}}
}

func (t textOnly) writeText(ctx context.Context, text string) error {
	return t.feed(ctx, text, t.copy...)
}

func (t textOnly) readText(ctx context.Context) ([]byte, error) { return t.read(ctx, t.paste...) }

func (textOnly) readImage(context.Context) ([]byte, error) { return nil, nil }

type macOS struct{ runner }

// unicode is for pbcopy and pbpaste, which take their encoding from the locale.
func (m macOS) unicode() runner { return runner{m.env.With("LC_ALL", "en_US.UTF-8")} }

func (m macOS) writeText(ctx context.Context, text string) error {
	return m.unicode().feed(ctx, text, "pbcopy")
}

func (m macOS) readText(ctx context.Context) ([]byte, error) { return m.unicode().read(ctx, "pbpaste") }

func (m macOS) readImage(ctx context.Context) ([]byte, error) {
	out, err := m.unicode().read(ctx, "osascript", "-e", "try", "-e", "the clipboard as «class PNGf»", "-e", "end try")
	digits, isImage := bytes.CutPrefix(out, []byte("«data PNGf"))
	if !isImage {
		return nil, err
	}
	return hex.AppendDecode(nil, bytes.TrimRight(digits, "»\n"))
}

const powerShell = "powershell.exe"

// windows passes everything as base64, which no console's code page changes.
type windows struct{ runner }

const (
	writeTextScript = `Set-Clipboard -Value ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([Console]::In.ReadToEnd())))`
	readTextScript  = `[Console]::Out.Write([Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes([string](Get-Clipboard -Raw))))`
	readImageScript = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $image = [Windows.Forms.Clipboard]::GetImage(); ` +
		`if ($image) { $png = New-Object IO.MemoryStream; $image.Save($png, [Drawing.Imaging.ImageFormat]::Png); ` +
		`[Console]::Out.Write([Convert]::ToBase64String($png.ToArray())) }`
)

func script(text string) []string {
	return []string{powerShell, "-NoProfile", "-NonInteractive", "-Command", text}
}

func (w windows) writeText(ctx context.Context, text string) error {
	return w.feed(ctx, base64.StdEncoding.EncodeToString([]byte(text)), script(writeTextScript)...)
}

func (w windows) readText(ctx context.Context) ([]byte, error) { return w.decode(ctx, readTextScript) }

func (w windows) readImage(ctx context.Context) ([]byte, error) {
	return w.decode(ctx, readImageScript)
}

func (w windows) decode(ctx context.Context, text string) ([]byte, error) {
	out, err := w.read(ctx, script(text)...)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendDecode(nil, out)
}
