// Package clipboard reaches the system's clipboard through the programs that each desktop has for it.
package clipboard

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"archimedes/internal/sys/environ"
)

// ErrNoImage says that the clipboard holds something else, or nothing.
var ErrNoImage = errors.New("the clipboard holds no image")

// tool is one program's way to the clipboard.
type tool interface {
	writeText(ctx context.Context, text string) error
	readText(ctx context.Context) ([]byte, error)
	// readImage returns nothing if there is none.
	readImage(ctx context.Context) ([]byte, error)
}

// WriteText puts text on the clipboard.
func WriteText(ctx context.Context, env environ.Env, text string) error {
	_, err := try(env, runtime.GOOS, func(t tool) ([]byte, error) { return nil, t.writeText(ctx, text) })
	return err
}

// ReadText returns the clipboard's text, or "" if it holds none.
func ReadText(ctx context.Context, env environ.Env) (string, error) {
	text, err := try(env, runtime.GOOS, func(t tool) ([]byte, error) { return t.readText(ctx) })
	return string(text), err
}

// ReadImage returns the clipboard's image as the bytes of a file, or ErrNoImage.
func ReadImage(ctx context.Context, env environ.Env) ([]byte, error) {
	data, err := try(env, runtime.GOOS, func(t tool) ([]byte, error) { return t.readImage(ctx) })
	if err == nil && len(data) == 0 {
		return nil, ErrNoImage
	}
	return data, err
}

// try uses the first tool that works, or returns why the first one did not.
func try(env environ.Env, goos string, use func(tool) ([]byte, error)) ([]byte, error) {
	tools, failure := find(env, goos)
	for i, t := range tools {
		data, err := use(t)
		if err == nil {
			return data, nil
		}
		if i == 0 {
			failure = err
		}
	}
	return nil, failure
}

// find returns the installed tools of the desktops that env tells of, best first.
func find(env environ.Env, goos string) (tools []tool, err error) {
	var missing []string
	add := func(desktop bool, t tool, name, install string) {
		if desktop && env.Program(name) != "" {
			tools = append(tools, t)
		} else if desktop {
			missing = append(missing, install)
		}
	}
	run, x11 := runner{env}, env.Get("DISPLAY") != ""
	add(goos == "darwin", macOS{run}, "pbpaste", "pbpaste")
	add(goos == "windows" || env.Get("WSL_DISTRO_NAME") != "", windows{run}, powerShell, powerShell)
	add(env.Get("TERMUX_VERSION") != "", termux(run), "termux-clipboard-get", "termux-api")
	add(env.Get("WAYLAND_DISPLAY") != "", wayland(run), "wl-paste", "wl-clipboard")
	add(x11, xclip(run), "xclip", "xclip")
	add(x11, xsel(run), "xsel", "xsel (text only)")
	switch {
	case len(tools) > 0:
		return tools, nil
	case len(missing) > 0:
		return nil, fmt.Errorf("the clipboard needs %s, which is not on the PATH", strings.Join(missing, " or "))
	}
	return nil, errors.New("there is no clipboard within reach: neither DISPLAY nor WAYLAND_DISPLAY is set")
}
