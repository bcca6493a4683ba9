package preferences

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/sys/images"
)

const maxImageSize = 10 << 20

// Background names an image. Without a path it is the saved one.
type Background struct {
	Path *string `json:"path,omitzero"`
}

// Image is the chat's background.
type Image struct {
	MimeType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

func (s *Store) readImage(typed string) (Image, error) {
	if strings.TrimSpace(typed) == "" {
		return Image{}, nil
	}
	// A file manager's "copy as path" adds quotes.
	path := s.home.Env.Abs("", strings.Trim(strings.TrimSpace(typed), `"`))
	if !filepath.IsAbs(path) {
		return Image{}, fmt.Errorf("the background image needs an absolute path, not %s", path)
	}
	switch info, err := os.Stat(path); {
	case os.IsNotExist(err):
		return Image{}, fmt.Errorf("the background image %s does not exist", path)
	case err != nil:
		return Image{}, err
	case !info.Mode().IsRegular():
		return Image{}, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxImageSize:
		return Image{}, fmt.Errorf("%s is larger than the limit of %d MB", path, maxImageSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Image{}, err
	}
	mimeType := images.Sniff(data)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mimeType) {
		return Image{}, fmt.Errorf("%s is not a PNG, JPEG, GIF or WebP image", path)
	}
	return Image{MimeType: mimeType, Data: data}, nil
}
